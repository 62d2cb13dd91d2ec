"""Work on many kits at once."""
