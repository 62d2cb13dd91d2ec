"""Runs real images in emulators and serves them as virtual kits."""
