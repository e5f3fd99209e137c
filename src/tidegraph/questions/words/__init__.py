"""A question's words, each with a tag: a name, a date, a number, a phrase of the vocabulary, or unknown.

It imports nothing else of `questions`.
"""
