"""Trains a classifier on a data set, and measures it on rows that it has not seen."""
