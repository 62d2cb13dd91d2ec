"""Reads what the user brings, one module for each format."""
