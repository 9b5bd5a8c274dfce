"""Help a user to start a project and write its mappings."""
