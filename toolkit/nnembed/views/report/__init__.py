"""Writes reports of kits' results and of marks, with one module for each format."""
