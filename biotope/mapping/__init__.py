"""Read, check and edit mappings, and turn their slots into claims."""
