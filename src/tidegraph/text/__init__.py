"""Words, sentences and passages, as indexing and search both see them."""
