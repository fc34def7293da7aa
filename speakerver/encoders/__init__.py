"""From speech to embeddings."""
