"""Microsoft GraphRAG's parquet index, in and out."""
