"""The pages: the explorer, which is also the one-file report, and the dashboard of loaded tables."""
