-- What a name stands for in its document, and what users have corrected.
-- `collections.meta` gains `by_rule`, `entity_types` and `entity_types_fitted`: how the collection is indexed.

ALTER TABLE entity_mentions
    -- The key under which the name is resolved, if that is not name_key: the full name that its document gives it, or
    -- one with " @" and a scope, for a name that means someone only in one document, series or split.
    ADD COLUMN stands_for text,
    -- A hash that numbered files of one folder share. Only on names that could be a person's.
    ADD COLUMN series text NOT NULL DEFAULT '';
CREATE INDEX entity_mentions_by_meaning ON entity_mentions (collection, stands_for) WHERE stands_for IS NOT NULL;

CREATE TABLE entity_corrections (
    collection text NOT NULL,
    number     integer NOT NULL,  -- from 1, and never used again
    created_at timestamptz NOT NULL DEFAULT now(),
    undone     boolean NOT NULL DEFAULT false,
    action     text NOT NULL,     -- merge, split or rename
    summary    text NOT NULL,
    name       text,              -- what the entity is to be called
    name_key   text,              -- the same, folded, for questions that use it
    -- For each entity, the key and type of each of its names, its own first. Node ids would not outlast a new document.
    anchors    jsonb NOT NULL,
    split      jsonb,             -- the mentions that a split takes, and their new key
    replaces   integer[] NOT NULL,  -- the earlier corrections whose names this one sets aside
    entity_id  uuid,              -- the entity that it now bears on; null while no passage names it
    PRIMARY KEY (collection, number)
);
