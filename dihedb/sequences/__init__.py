"""Sequences and alignments: FASTA, the k-mer index, pairs and clusters."""
