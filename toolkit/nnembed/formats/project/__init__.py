"""Reads nnembed.toml, and the networks that are written by hand in it."""
