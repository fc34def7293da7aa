"""Prompted digits: learning how a speaker says them, and checking an answer."""
