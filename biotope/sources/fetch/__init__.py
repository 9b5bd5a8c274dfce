"""Download files: those that a manifest names, and those that `add` is given by URL."""
