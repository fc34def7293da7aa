"""A two-layer perceptron and its online trainer. Nothing here knows about speech."""
