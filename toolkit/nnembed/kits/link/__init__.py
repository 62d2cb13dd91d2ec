"""Opens the serial line to one kit, and speaks the protocol over it."""
