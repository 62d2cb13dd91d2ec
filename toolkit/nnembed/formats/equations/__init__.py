"""Reads Boolean equations and lists of minterms."""
