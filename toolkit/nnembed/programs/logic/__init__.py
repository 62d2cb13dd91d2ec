"""Holds what the kinds whose signals are bits share: gates, machines and learners."""
