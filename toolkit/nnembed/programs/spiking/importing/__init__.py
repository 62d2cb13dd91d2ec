"""Reads a NIR graph, runs it in floats, and turns it into an integer model that agrees with it."""
