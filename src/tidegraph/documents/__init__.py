"""Documents: readers, passages, extraction and merging."""
