"""Turns a network of real weights into a ClassifierModel, with integer weights and features of one byte."""
