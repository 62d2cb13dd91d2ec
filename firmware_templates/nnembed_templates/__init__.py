"""The firmware: portable C in core/, and one small port for each chip family."""
