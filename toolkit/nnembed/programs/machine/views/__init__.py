"""Shows a network with memory as text, in pictures and on a lab sheet."""
