"""Fetching from the SEC: its data sets, EDGAR, and its reference files."""
