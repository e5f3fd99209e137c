"""Exact questions of the graph: reading them, running them, and explaining the results."""
