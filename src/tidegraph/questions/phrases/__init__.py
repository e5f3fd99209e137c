"""Tagged words become phrases: lists, verbs, thresholds, counts, orders and exclusions.

Of `questions`, it imports only `words`.
"""
