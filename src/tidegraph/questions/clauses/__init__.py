"""Phrases become questions that stand alone, each with a main clause and sets for the others.

Of `questions`, it imports `phrases` and `words`.
"""
