"""Puts builds and kits together, as the objects that a test or a batch works with."""
