"""Holds what Hebb's rule, the perceptron rule and the delta rule share. Each trains a unit per output."""
