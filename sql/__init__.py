"""Migrations, macros and views."""
