"""From a recording to the speech in it."""
