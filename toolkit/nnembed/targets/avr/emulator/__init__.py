"""Emulates an Arduino, with JavaScript that runs in V8."""
