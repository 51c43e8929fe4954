"""Datasets, the table of arms, and running them."""
