"""One module for each objective in `spec.finetune`."""
