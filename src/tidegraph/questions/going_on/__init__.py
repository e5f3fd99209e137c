"""A question to the documents that goes on from an earlier one becomes a question that stands by itself.

A query keeps its conversation as tags (`clauses.follow_ups`). A search reads words, so here the words are rewritten.
"""
