"""Classifiers of measurements: scaling, training and rounding."""
