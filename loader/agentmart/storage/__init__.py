"""The warehouse file, and taking turns at it."""
