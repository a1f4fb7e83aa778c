"""Record other people's models. Depends on neither scikit-learn nor PyTorch."""
