"""Turns a problem into an integer model, one module for each rule."""
