-- Every answer given. `answer` is the whole result, with its own copy of the evidence that it cites.
CREATE TABLE graph_explanations (
    collection     text NOT NULL,
    explanation_id uuid NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    question       text NOT NULL,
    edge_ids       uuid[] NOT NULL,
    accessions     text[] NOT NULL,
    content        text NOT NULL,
    answer         jsonb NOT NULL,
    PRIMARY KEY (collection, explanation_id)
);
CREATE INDEX ON graph_explanations (collection, created_at);

-- `key` is a hash of a request, the collection's version and the models, so any change to these makes it miss.
CREATE TABLE answered_questions (
    collection     text NOT NULL,
    key            text NOT NULL,
    explanation_id uuid NOT NULL,
    PRIMARY KEY (collection, key)
);
