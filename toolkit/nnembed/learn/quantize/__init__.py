"""Turns the real weights that training found into the integers that a chip computes with."""
