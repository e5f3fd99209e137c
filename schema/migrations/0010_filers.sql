-- Two more relations in graph_edges:
--   succeeded_by  manager -> manager, `asof` the successor's first quarter for both. kind (succession: they are one
--                 manager | absorption: a larger manager took the book in), evidence (table | notice | books),
--                 confidence, accessions.
--   included_in   manager -> the 13F of another that reports its holdings, `asof` the date of the report. numbers (by
--                 which the filing's rows name it), reporter, accessions. It has no `holds` edges for them.
-- A trade that is a likely transfer has counterparty (a manager's key) and counterpartyName.

-- Each handover of a book from one filer to another.
CREATE VIEW filer_successions AS
SELECT e.collection, e.asof AS period, e.src AS predecessor, p.key_txt AS predecessor_cik, p.name AS predecessor_name,
       e.dst AS successor, s.key_txt AS successor_cik, s.name AS successor_name, e.attrs ->> 'kind' AS kind,
       e.attrs ->> 'evidence' AS evidence, e.attrs ->> 'evidence' <> 'table' AS inferred,
       (e.attrs -> 'confidence')::float8 AS confidence,
       (SELECT value_usd FROM books WHERE holder = e.src AND period < e.asof ORDER BY asof DESC LIMIT 1) AS value_usd
FROM graph_edges e JOIN graph_nodes p ON p.node_id = e.src JOIN graph_nodes s ON s.node_id = e.dst
WHERE e.relation = 'succeeded_by' AND e.origin = 'ownership';
