"""The columns that say whose document a passage is from, for the passage `c` of the document `d`."""

FISCAL_PERIOD = "'FY' || d.fiscal_year || coalesce('Q' || d.fiscal_quarter, '')"
# As much of the end of a file's path as tells it from the other files of its title. Null if there are none.
_FILE = """(
    SELECT ending
    FROM string_to_array(d.key, '/') parts, generate_series(1, cardinality(parts)) depth,
        array_to_string(parts[cardinality(parts) - depth + 1:], '/') ending, LATERAL (
            SELECT bool_or(right('/' || other.key, length(ending) + 1) = '/' || ending) AS shared FROM documents other
            WHERE other.collection = d.collection AND other.title = d.title
              AND other.key = other.source COLLATE "default" AND other.key <> d.key
        ) namesakes
    WHERE NOT shared OR (shared AND depth = cardinality(parts)) ORDER BY depth LIMIT 1
)"""
CITED_AS = f"""coalesce(d.company, d.issuer) AS author, d.form, {FISCAL_PERIOD} AS fiscal_period, d.period_end,
    c.scanned, CASE WHEN d.key = d.source COLLATE "default" THEN {_FILE} END AS file"""
