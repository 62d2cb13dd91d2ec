"""The serial line to one kit."""
