"""Tidegraph: a durable GraphRAG service on Temporal and Postgres."""
