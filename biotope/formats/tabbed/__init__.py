"""Formats with one record on each line and tabs between its cells, which SQL reads: GFF3, GAF, VCF and their kin."""
