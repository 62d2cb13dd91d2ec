"""Turns the real weights that were learned from a truth table into the integers that a chip uses."""
