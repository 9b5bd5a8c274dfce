"""Read, write and validate Croissant manifests. No data file is opened here."""
