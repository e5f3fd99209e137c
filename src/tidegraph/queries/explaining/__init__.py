"""Explanations: the evidence behind a query's result, and the prose that is written from it by rule."""
