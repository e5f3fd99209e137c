"""A screen from its names to its rows, with their evidence and caveats.

The SQL is in `store.ownership.screens`.
"""
