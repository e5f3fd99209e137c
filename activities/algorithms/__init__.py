"""Idempotent steps that call no language model."""
