"""Judges other people's firmware and written answers against a state machine."""
