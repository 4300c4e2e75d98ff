"""Run many experiments as one graph of stages on a Dask cluster. docs/experiments.md describes it."""
