"""Tables: each container gives cells, and one set of rules makes samples of them."""
