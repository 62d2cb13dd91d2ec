"""Judges other people's firmware and written answers against a truth table."""
