"""Find the keys, references, lists and placeholders of tables from their values, to draft mappings and dictionaries."""
