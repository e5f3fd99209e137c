"""Reranking and the answer by rule: passages are cut into sentences and rows, and the one that answers is quoted.

`scoring` ranks the excerpts, and `answer` writes from the best one, or declines.
"""
