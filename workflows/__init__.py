"""Orchestration only: one file per workflow."""
