"""Communities of the stored graph and their reports: what joins `graph`'s algorithms to the store."""
