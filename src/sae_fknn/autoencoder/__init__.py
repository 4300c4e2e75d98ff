"""The unrolled network and its fine-tuning."""
