"""Read and check the files under `schemas/`: classes, keys, priorities and alignments."""
