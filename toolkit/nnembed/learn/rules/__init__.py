"""The ways to learn a truth table, one file each."""
