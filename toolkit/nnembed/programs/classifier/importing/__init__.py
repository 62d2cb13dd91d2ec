"""Converts a classifier that scikit-learn or an ONNX file holds to an integer model."""
