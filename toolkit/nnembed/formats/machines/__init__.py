"""Reads state machines, from state tables and from the files of logic tools."""
