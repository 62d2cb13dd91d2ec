"""The ways to learn a truth table or a few patterns, one file each."""
