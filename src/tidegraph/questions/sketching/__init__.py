"""A clause becomes a screen. Each word that is used is taken, and one that is left over fails the question.

Of `questions`, it imports `clauses` and `words`.
"""
