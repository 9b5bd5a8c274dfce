"""`map scaffold --infer`: draft a mapping that builds, from the structure that a dataset's values show."""
