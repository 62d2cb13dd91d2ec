"""Turns a model into an image: plans pins and engine, renders C, compiles it."""
