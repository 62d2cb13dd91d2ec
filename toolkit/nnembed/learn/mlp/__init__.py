"""Holds the multilayer perceptron and its optimisers, which backpropagation and the classifiers share."""
