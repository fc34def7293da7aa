"""Enrolling and deciding, with the checks that stand beside the score."""
