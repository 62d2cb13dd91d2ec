"""The multilayer perceptron, which backpropagation and the classifiers share."""
