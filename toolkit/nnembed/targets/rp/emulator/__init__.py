"""Emulates a Pico, on rp2040py's processor."""
