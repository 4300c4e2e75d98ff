"""The release, which each model records."""

VERSION = "0.2.0"
