"""One module for each kind of layer in `spec.layers`."""
