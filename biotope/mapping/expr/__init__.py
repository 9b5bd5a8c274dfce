"""Parse, confine and type the SQL expressions that users write in mappings."""
