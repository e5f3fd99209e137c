"""Files as users save them: archives, encodings, tables, and what kind each one is."""
