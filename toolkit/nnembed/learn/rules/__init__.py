"""Holds the rules that --rule can name, one in each file."""
