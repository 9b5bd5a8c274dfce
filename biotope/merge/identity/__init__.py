"""Decide which ids are one node."""
