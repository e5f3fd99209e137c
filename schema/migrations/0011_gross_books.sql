-- What a position's weight is a part of, in a book with short positions: its longs and shorts without their signs.
-- Null in any other book, whose weights are of value_usd.
ALTER TABLE books ADD COLUMN gross_usd double precision;

-- The graphs as known on past dates are a cache, and their copies of the table lack the column.
DO $$
DECLARE
    cached text;
BEGIN
    FOR cached IN DELETE FROM past_graphs RETURNING schema_name LOOP
        EXECUTE format('DROP SCHEMA IF EXISTS %I CASCADE', cached);
    END LOOP;
END $$;
