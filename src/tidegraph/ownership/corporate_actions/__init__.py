"""Changes between two books that were no trades: splits, new CUSIPs, mergers, spin-offs and listings.

It may import `ownership.books` and what lies below it.
"""
