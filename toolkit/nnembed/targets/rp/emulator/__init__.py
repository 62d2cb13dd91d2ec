"""A Pico, on rp2040py's processor."""
