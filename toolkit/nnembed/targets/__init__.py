"""Holds all that is known of each family of chips, in a folder for each."""
