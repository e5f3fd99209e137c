"""A screen from its names to its rows, with their evidence and caveats, and from its rows to an answer's sentences.

The SQL is in `store.ownership.screens`.
"""
