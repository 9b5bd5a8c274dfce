"""Describe, fetch and locate a dataset's files, and open its record sets as relations."""
