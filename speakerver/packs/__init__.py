"""The pack: its format, and how one is built or downloaded."""
