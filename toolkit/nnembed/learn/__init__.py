"""Turns a problem into an integer model, by a learning rule or by a search for the smallest network."""
