"""What no total counts, as tests of an ownership edge `e` in SQL."""

from tidegraph.schema.doubts import LISTING, MOST_CONFIDENCE

# A row of `rotation_edges` that states no confidence is stored with 0.5 and no doubt.
DOUBTFUL = f"""coalesce(e.attrs -> 'confidence' <= '{MOST_CONFIDENCE}'
    AND (e.attrs ? 'doubt' OR NOT e.attrs @> '{{"source": "rotation_edges", "confidence": 0.5}}'), false)"""
"""The one test of whether an ownership edge is in doubt."""
SURE_TRADE = f"e.relation IN ('bought', 'sold') AND NOT {DOUBTFUL}"
FIRST_REPORT = f"(e.relation = 'adjusted' AND e.attrs ->> 'action' = '{LISTING}')"
# Release 0.1.0 stored no codes.
DOUBT = f"""CASE WHEN e.relation <> 'adjusted' AND {DOUBTFUL} THEN coalesce(e.attrs ->> 'doubt', CASE
    WHEN e.attrs ? 'suspect' THEN 'price_outlier'
    WHEN e.attrs ? 'source' THEN 'stated' ELSE 'low_confidence' END) END"""
"""The code of its doubt, or null."""
