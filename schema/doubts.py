"""Why a position or a trade is in doubt. An edge has the code in `attrs.doubt`."""

MOST_CONFIDENCE = 0.5
"""A trade with this confidence or less is doubtful: it is shown apart, and is in no total, ranking or headline."""

REASONS = {
    # A filer's error.
    "price_outlier": "a filing's own value contradicts its share count",
    # The change may be no trade.
    "possible_split": "a split could explain it as well as a trade",
}
"""Each completes "It is doubtful because …"."""

WRONG_COUNTS = ["price_outlier"]
"""The doubts that say that a share count is probably wrong as filed. Their edges also have `attrs.suspect`."""
