"""Shows a classifier as text and as pictures."""
