"""Judges firmware that nnembed did not write, at its pins alone."""
