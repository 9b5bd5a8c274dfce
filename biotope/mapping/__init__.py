"""Read and check mappings, and turn their slots into claims."""
