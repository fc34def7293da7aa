"""Where voiceprints are kept. It never holds audio."""
