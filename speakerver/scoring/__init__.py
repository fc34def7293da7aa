"""From embeddings to voiceprints and scores."""
