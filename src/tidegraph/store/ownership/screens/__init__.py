"""A screen as one parameterised SQL statement: its scope, the edges that it reads, and each measure's expression.

It knows ids and no names. Users' values reach it only as parameters.
"""
