"""Protein backbone angles in one DuckDB file."""
