"""The background pack: everything that a score depends on, apart from the speaker's own voiceprint."""
