"""One module for each of `spec.finetune.OBJECTIVES`. Its `loss(batch, settings)` is a mean over rows."""
