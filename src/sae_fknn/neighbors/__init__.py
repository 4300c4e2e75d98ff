"""Exact nearest neighbours, and the votes on them."""
