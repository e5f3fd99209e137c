"""What documents are about, with no model: topics of their prose, each with passages that show it.

`prose` reads the passages, `topics` factorises them, and `finding` goes from a question to the themes.
"""
