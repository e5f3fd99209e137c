"""A PDF as its reader sees it. Each page is laid out alone, and `assembly` joins the pages.

Lengths are in points, from the top left of the page as it is read.
"""
