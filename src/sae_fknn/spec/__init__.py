"""What a model is, and the defaults that follow the data. Nothing here imports NumPy or torch."""
