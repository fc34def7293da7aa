"""From a recording to vectors that describe its speech."""
