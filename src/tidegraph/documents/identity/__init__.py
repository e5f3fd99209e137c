"""Whose a document is, and of when: read from the document itself, corrected by the user, and joined to an issuer.

`reading.identify` is the way in. What a document does not plainly state stays unknown.
"""
