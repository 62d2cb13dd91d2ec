"""Reads data sets: sheets, folders and zips of measurements with their classes."""
