-- The words under which a node is found by name, alias or ticker. queries/names.py folds what is asked in the same way.
-- Each name also gives its first two words as one, so that "Walmart" finds WAL MART and "BRKB" finds BRK.B.
CREATE FUNCTION name_terms(name text, meta jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT left(term, 60)
    FROM (
        SELECT name
        UNION ALL SELECT meta ->> 'ticker'
        UNION ALL SELECT jsonb_path_query(meta, '$.tickers[*]') #>> '{}'
        UNION ALL SELECT jsonb_path_query(meta, '$.aliases[*]') #>> '{}'
    ) AS spellings (spelling),
    regexp_split_to_array(
        regexp_replace(
            translate(lower(normalize(spelling, NFKD)), 'øłđðı', 'olddi'),
            '[\u0300-\u036f''’]|(?<=\w)&(?=\w)|(?<=\m\w)\.(?=\w\M)|^the\s+', '', 'g'),
        '[\s!-/:-@\[-`{-~“”–—]+') AS words,
    unnest(words || (words[1] || words[2])) AS term
    WHERE term <> ''
);

-- Filings are found by their key alone, and are most of an ownership graph's nodes.
-- With fastupdate, each lookup would read the whole list of entries that a build left pending.
CREATE INDEX graph_nodes_names ON graph_nodes USING gin (name_terms(name, meta)) WITH (fastupdate = off)
WHERE kind <> 'filing';
