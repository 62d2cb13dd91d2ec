"""Shows a gate network as text, in pictures and on a lab sheet."""
