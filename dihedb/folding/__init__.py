"""Potentials, the minimiser and the restart pool."""
