# Each term is linked to all the terms above it.
has_ancestor: {closure: [subclass_of], schema_term: subclass of}
