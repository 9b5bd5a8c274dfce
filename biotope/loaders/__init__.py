"""Load tables under a data dictionary, or through name and duplicate maps."""
