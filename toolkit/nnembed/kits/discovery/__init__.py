"""What is plugged in, and why it cannot be reached."""
