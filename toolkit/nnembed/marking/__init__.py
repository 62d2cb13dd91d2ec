"""Marks a class's work. Every submission is a stranger's file."""
