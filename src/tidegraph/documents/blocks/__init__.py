"""The one model of a document that every reader writes: blocks in reading order, with tables as grids.

It knows no file format.
"""
