"""An Arduino, in V8."""
