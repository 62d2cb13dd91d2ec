"""Finds the smallest network for a state machine."""
