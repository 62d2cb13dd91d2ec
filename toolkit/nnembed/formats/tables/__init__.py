"""Reads truth tables, from sheets and from the files of logic tools."""
