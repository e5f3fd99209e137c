"""Declarations of the steps. They import only `schema`, so workflows can name a step without loading it."""
