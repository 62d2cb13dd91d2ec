"""Finds the smallest exact networks of threshold units."""
