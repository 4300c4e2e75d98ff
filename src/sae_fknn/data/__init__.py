"""Files to arrays: readers, downloads, splits and scaling."""
