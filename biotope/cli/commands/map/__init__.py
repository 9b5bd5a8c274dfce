"""`biotope map` and the commands below it."""
