"""Changes between two books that a filer made up by mistake, or that only moved shares within a firm.

`review` runs the rules of `errors` and `transfers` before corporate actions are looked for,
and that of `included` after.
"""
