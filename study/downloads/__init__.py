"""Verified downloads of the data sets that manifests describe."""
