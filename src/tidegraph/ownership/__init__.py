"""Ownership filings: readers, books, quarter-on-quarter changes and the SEC client."""
