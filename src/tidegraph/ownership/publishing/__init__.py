"""From stored facts to the published graph, rewriting only what a change touches."""
