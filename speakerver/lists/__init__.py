"""Folders of speakers, trial lists and protocols."""
