"""Dihedrals, circular statistics, building backbones, superposition and scores."""
