"""One module for each file format. `read` is the way in."""
