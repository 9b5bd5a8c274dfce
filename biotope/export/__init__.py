"""Write the stored graph for other tools, one module for each target."""
