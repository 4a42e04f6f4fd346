"""Reads and writes rows in each file format."""
