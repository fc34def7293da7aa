"""The routes under /v1. Replies are the JSON of the command line."""
