"""Measuring error rates: lists and folders in, metrics and a report out."""
