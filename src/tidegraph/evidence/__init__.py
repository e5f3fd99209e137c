"""Numbered evidence within a token budget, and the checks of the citations, figures and quotations that rest on it.

It may import `llm`, for token counts, and all below it.
"""
