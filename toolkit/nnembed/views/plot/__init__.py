"""Pictures, for --plot and the lab sheet."""
