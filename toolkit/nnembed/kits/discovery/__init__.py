"""Finds the kits that are plugged in, and the reasons why one cannot be reached."""
