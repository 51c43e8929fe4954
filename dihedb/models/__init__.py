"""The Numba core: codes, layers, heads, Adam and the training loop."""
