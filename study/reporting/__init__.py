"""Reports, their pictures, and summaries of experiments. Nothing here changes a measured number."""
