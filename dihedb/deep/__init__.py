"""What needs PyTorch (the `deep` extra): language models and the distogram network."""
