"""Idempotent steps that may call a language model, on their own task queues."""
