"""Dense retrieval: models, vectors and fusion."""
