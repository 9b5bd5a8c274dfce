"""Read the files of each format into tables."""
