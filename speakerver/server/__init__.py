"""The HTTP service and its page: parse, call the `Verifier`, reply."""
