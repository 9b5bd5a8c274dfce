"""Load tables under a data dictionary: check the model, stage and check the rows, then commit them all at once."""
