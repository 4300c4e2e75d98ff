"""Layers, their pretraining, and the fine-tuning of the whole."""
