-- The graph, and what the ownership build keeps beside it. A JSON key whose value is unknown is left out.

-- `meta`, by kind:
--   manager      cik, aliases (other names as filed)
--   fund, etf    cik, seriesId, ticker, tickers, aliases
--   issuer       cik, ticker, tickers, aliases, sector, industry, sectorScheme (user | GICS | SIC), marketCap
--   security     cusip (absent for a placeholder), isin, ticker, tickers, class, aliases, issuerCik, sector, industry,
--                sectorScheme, issuerKey (shared by an issuer's classes: its CIK, else the CUSIP's first six characters)
--   filing       form, cik, filed, asof, period, source (the file), rows, unit (dollars | thousands), amendment
--                (restatement | new holdings), state (in force | superseded | notice | no table), accession
--   index_event  index, date, added, removed, renamed, unmatched (lists of tickers)
CREATE TABLE graph_nodes (
    node_id    uuid PRIMARY KEY,
    collection text NOT NULL,
    kind       text NOT NULL,
    key_txt    text NOT NULL,
    name       text NOT NULL,
    meta       jsonb NOT NULL DEFAULT '{}',
    origin     text NOT NULL DEFAULT 'user',  -- which writer keeps the row: see store/graph.py
    UNIQUE (collection, kind, key_txt)
);

-- `attrs`, by relation. The first five have equityShares, optionsShares, valueUsd, confidence and accessions.
--   holds              valueUsd is the value of the shares and principal. Where not zero: putShares, callShares,
--                      optionsValueUsd, principal. `suspect` marks a share count that its value contradicts.
--                      A position of options or principal alone has weight 0.
--   bought, sold       sharesBefore (split-adjusted; 0 = new), sharesAfter (0 = exited); valueUsd is shares times
--                      price, and absent when there is no price. Where they apply: splitRatio, splitInferred,
--                      priceAsof (the price is an earlier one), suspect, source ("rotation_edges": no before or after).
--   adjusted           holder -> security: shares that moved by a corporate action, and so are in no bought or sold
--                      edge. action (a kind of corporate_actions), change (signed shares), related (security keys),
--                      sharesBefore, sharesAfter.
--   beneficially_owns  percent, form
--   rebalanced         action (added | removed), ticker
-- `asof` of holds and trades is that of the holder's row in `books`. filed, issued and manages are undated.
--
-- A large load goes into a new child table, which is filled bare, indexed, and then made to inherit from this one.
-- Inheritance, unlike DETACH PARTITION, never hides rows from an open snapshot and never blocks a reader.
-- Give `collection` and `asof` in a query, and the planner skips the other children.
CREATE TABLE graph_edges (
    edge_id    uuid PRIMARY KEY,
    src        uuid NOT NULL,
    dst        uuid NOT NULL,
    asof       date,
    collection text NOT NULL,
    relation   text NOT NULL,
    weight     numeric NOT NULL DEFAULT 1,
    attrs      jsonb NOT NULL DEFAULT '{}',
    origin     text NOT NULL DEFAULT 'user',
    UNIQUE NULLS NOT DISTINCT (src, relation, asof, dst)
);
CREATE INDEX ON graph_edges (dst, relation, asof);
CREATE INDEX ON graph_edges (collection, relation, asof);

-- What one holder reported for one date. No row means unknown; a row with no positions is a book that is empty.
CREATE TABLE books (
    collection    text NOT NULL,
    holder        uuid NOT NULL,
    holder_kind   text NOT NULL,     -- manager | fund | etf
    asof          date NOT NULL,
    period        date NOT NULL,     -- the end of the quarter that holds `asof`
    closing       boolean NOT NULL,  -- the holder's last book of the period: exactly one, and the only one with trades
    in_totals     boolean NOT NULL,  -- closing, and not a fund whose shares a manager's book may also hold
    compared_with date,              -- `asof` of the book that its trades start from; null when they are unknown...
    not_compared  text,              -- ...and then why, as a phrase
    positions     integer NOT NULL,
    value_usd     double precision,  -- as on a 13F's cover: options included
    confidence    double precision NOT NULL,
    filed         date,
    accessions    text[] NOT NULL,   -- the keys of the filings in force
    notes         text[] NOT NULL,   -- each inference or doubt, as a sentence
    fingerprint   text NOT NULL,
    PRIMARY KEY (holder, asof)
);
CREATE INDEX ON books (collection, period);

-- A manager that filed a notice in place of a book, because others report its holdings.
CREATE TABLE book_notices (
    collection  text NOT NULL,
    holder      uuid NOT NULL,
    period      date NOT NULL,
    accession   text NOT NULL,
    reported_by text[] NOT NULL,  -- names
    PRIMARY KEY (holder, period)
);

-- The price of a share that the books of one date agree on.
CREATE TABLE security_prices (
    collection text NOT NULL,
    security   uuid NOT NULL,
    asof       date NOT NULL,
    period     date NOT NULL,
    price      double precision NOT NULL,
    PRIMARY KEY (security, asof)
);
CREATE INDEX ON security_prices (collection, period);

-- What happened to a security between the books of `since` and `asof`. Books of other dates, such as a fund's, have
-- rows of their own, so match both dates with the book's `compared_with` and `asof`.
CREATE TABLE corporate_actions (
    collection text NOT NULL,
    security   uuid NOT NULL,
    kind       text NOT NULL,     -- split | cusip_change | merger | spin_off | delisting
    successor  uuid,              -- what its holders received
    ratio      double precision,  -- new shares for each old one, where known
    since      date NOT NULL,
    asof       date NOT NULL,
    period     date NOT NULL,
    inferred   boolean NOT NULL,  -- false for a split that a table lists
    confidence double precision NOT NULL
);
CREATE INDEX ON corporate_actions (collection, period);
CREATE INDEX ON corporate_actions (security);

-- An input that users may fill themselves. graphBuild with a period and no sources reads it.
CREATE TABLE rotation_edges (
    collection     text NOT NULL DEFAULT 'default',
    seller_id      text,  -- a CIK or a node id
    buyer_id       text,
    cusip          text NOT NULL,
    equity_shares  numeric,
    options_shares numeric,
    period_start   date NOT NULL,
    period_end     date NOT NULL,
    confidence     double precision
);
CREATE INDEX ON rotation_edges (collection, period_end);

-- Periods whose communities and reports are behind the graph. A row lasts until a refresh has caught up with it.
CREATE TABLE stale_periods (
    collection text NOT NULL,
    basis      text NOT NULL,  -- holdings | trades | entities
    period     date,
    mark       bigint GENERATED BY DEFAULT AS IDENTITY,
    UNIQUE NULLS NOT DISTINCT (collection, basis, period)
);

-- Facts as filed, in Parquet, by the content hash of their source. All else about ownership is derived from them.
CREATE TABLE fact_parts (
    collection text NOT NULL,
    source     text NOT NULL,
    topic      text NOT NULL,
    period     date,
    content    bytea NOT NULL,
    UNIQUE NULLS NOT DISTINCT (collection, source, topic, period)
);
ALTER TABLE fact_parts ALTER content SET STORAGE EXTERNAL;  -- Parquet is compressed already

-- The sources whose facts are in the published graph.
CREATE TABLE fact_sources (
    collection text NOT NULL,
    source     text NOT NULL,
    name       text NOT NULL,
    PRIMARY KEY (collection, source)
);

-- The last quarter that was fetched from the SEC and built. A scheduled run goes on from there.
CREATE TABLE fetched_quarters (
    collection text NOT NULL,
    cik        text NOT NULL,  -- empty for the data sets, which have every manager
    period     date NOT NULL,
    PRIMARY KEY (collection, cik)
);

-- What each part of the graph was last derived from, so that a build can skip it.
CREATE TABLE derivations (
    collection  text NOT NULL,
    part        text NOT NULL,
    fingerprint text NOT NULL,
    state       json NOT NULL,
    findings    jsonb NOT NULL,  -- [code, message, source, holder] for each doubt and inference
    edges       bigint NOT NULL, -- of a quarter: its holds and trades, which are too many to count after each build
    PRIMARY KEY (collection, part)
);
ALTER TABLE derivations ALTER state SET STORAGE EXTERNAL;  -- hashes don't compress

-- Every doubt and inference about the published graph. A build's warnings show only the first of each kind.
CREATE VIEW build_findings AS
SELECT collection, CASE WHEN part ~ '^[0-9]' THEN part::date END AS period, finding ->> 0 AS code,
       finding ->> 1 AS message
FROM derivations, jsonb_array_elements(findings) AS finding;

-- The schemas that cache the graph as it was known on past dates.
CREATE TABLE past_graphs (
    schema_name text PRIMARY KEY,
    collection  text NOT NULL,
    version     bigint NOT NULL,
    first_day   date NOT NULL,  -- the span of the dates that it has served: nothing became known inside it
    last_day    date NOT NULL,
    used_at     timestamptz NOT NULL DEFAULT now()
);
