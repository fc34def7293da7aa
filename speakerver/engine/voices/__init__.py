"""Several voices in one recording: noticing them, telling them apart, and finding one."""
