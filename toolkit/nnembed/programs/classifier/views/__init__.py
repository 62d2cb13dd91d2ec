"""Shows a classifier as text, in pictures and on a lab sheet."""
