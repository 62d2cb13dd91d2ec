"""Holds the judge of other people's programs, which treats gates as a machine with one state."""
