-- A file that replaces a document is staged under that document's name. This maps it to the name that it was sent under.
ALTER TABLE staged_batches ADD sent_as jsonb;

-- Tells whether a conversation went on from an answer, without reading every stored answer.
CREATE INDEX ON graph_explanations (collection, (answer ->> 'follows'));
