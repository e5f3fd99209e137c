"""Why a position or a trade is in doubt. An edge has the code in `attrs.doubt`."""

MOST_CONFIDENCE = 0.5
"""A trade with this confidence or less is doubtful: it is shown apart, and is in no total, ranking or headline."""
NEGLIGIBLE = 0.01
"""A purchase is sure across a possible split if that could change it by no more than this part."""

REASONS = {
    # A filer's error.
    "price_outlier": "a filing's own value contradicts its share count",
    "shares_value_swapped": "a filing seems to give the value as the share count, and the share count as the value",
    "unreliable_book": "many share counts of the filing contradict their values, and nothing bears this one out",
    "marked_as_options": "one of the two filings seems to mark the same shares as options or principal",
    "counts_rescaled": "the share counts of the whole book grew or shrank by a factor that no trading explains",
    "out_of_scale": "the position is far out of scale with what all other holders report",
    "mistyped_cusip": "one of the two filings seems to give the same position under a mistyped CUSIP",
    # The change may be no trade.
    "likely_transfer": "another manager's book moved as much the other way, so it is likely a transfer",
    "manager_joined": "the filer began to report for another manager, which may have held these shares before",
    "manager_left": "the filer ceased to report for another manager, which may still hold these shares",
    "reporting_changed": "most of the filer's thinly held ADRs left or came at once, and those need not be reported",
    "possible_split": "the stock may have split, which would change or explain the trade",
    "possible_new_cusip": "the shares may only have been given a new CUSIP",
    "possible_merger": "the shares may have been exchanged in a merger",
    "possible_delisting": "its holders all left, so the stock may have been taken over or delisted",
    "possible_spin_off": "the shares may have been received in a spin-off",
    "possible_listing": "the stock may be newly listed, and held privately before",
    "ratio_unknown": "a corporate action changed the count, by a ratio that the filings leave open",
    # Neither.
    "stated": "the table of trades that you supplied gives it a low confidence",
    "low_confidence": "the filings and the inferences behind it are too unsure",
}
"""Each completes "It is doubtful because …"."""

LISTING = "listing"
"""The action of an `adjusted` edge whose shares appeared in the quarter of the security's listing."""
FIRST_REPORTED = "first reported, and may have been held before"

WRONG_COUNTS = ["price_outlier", "shares_value_swapped"]
"""The doubts that say that a share count is probably wrong as filed. Their edges also have `attrs.suspect`."""


def assumption(ratio: float, price_before: float | None, price: float | None) -> str:
    """Say which ratio a `ratio_unknown` figure rests on, and what the prices make of it."""
    terms = f"{ratio:.4g}-for-1" if ratio >= 1 else f"1-for-{1 / ratio:.4g}"
    if not (price_before and price):
        return f"this figure assumes {terms}"
    check = f"a share of ${price_before:,.2f} became shares worth ${ratio * price:,.2f}"
    return f"this figure assumes {terms}, at which {check}"


def reason_for(code: str) -> str:
    return REASONS.get(code, REASONS["low_confidence"])
