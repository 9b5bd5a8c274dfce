"""Connect to PostgreSQL, and take snapshots of its tables."""
