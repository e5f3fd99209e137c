"""Retrieval, token budgets, prompts, formats and citation checks."""
