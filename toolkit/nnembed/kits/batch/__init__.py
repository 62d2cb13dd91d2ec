"""Flashes, checks and backs up many kits at once."""
