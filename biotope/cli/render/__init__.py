"""How results are printed, as text for people and as JSON for programs."""
