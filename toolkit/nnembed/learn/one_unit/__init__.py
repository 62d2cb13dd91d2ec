"""What Hebb's, the perceptron and the delta rule share."""
