"""The model client, embeddings, token counts and cost."""
