-- Documents, their passages, and what was extracted from each passage.
-- Entity nodes and their edges are derived from entity_mentions and entity_statements.

CREATE TABLE documents (
    collection  text NOT NULL,
    document_id uuid NOT NULL,  -- the id of its `document` node
    key         text NOT NULL,  -- its given id, else its path
    source      text COLLATE "C" NOT NULL,  -- the file it came from
    title       text NOT NULL,
    dated       date,           -- when it was filed or published; null if unknown
    cik         text,           -- a filing's issuer, ten digits
    issuer      text,
    form        text,
    accession   text,
    fingerprint text NOT NULL,  -- a hash of this row and its passages
    text        text NOT NULL,  -- what the passages' offsets point into
    PRIMARY KEY (collection, document_id)
);
CREATE INDEX documents_by_source ON documents (collection, source);
CREATE INDEX documents_by_accession ON documents (collection, accession) WHERE accession IS NOT NULL;
CREATE INDEX documents_by_issuer ON documents (collection, cik) WHERE cik IS NOT NULL;

CREATE TABLE filing_chunks (
    collection   text NOT NULL,
    chunk_id     uuid NOT NULL,     -- from the document and the content, so it outlasts an edit elsewhere
    document_id  uuid NOT NULL,
    position     integer NOT NULL,  -- from 0, in its document
    section      text,
    page         integer,
    last_page    integer,
    start_offset integer NOT NULL,  -- in characters
    end_offset   integer NOT NULL,
    subject      text NOT NULL,     -- read with the text: a record's title, a filing's issuer, or ''
    text         text NOT NULL,
    tokens       integer NOT NULL,
    content_hash text NOT NULL,     -- of subject and text
    extractor    text,              -- null until an extraction succeeds
    terms        text[] NOT NULL,   -- for search by words
    digest       uuid NOT NULL,     -- of what is embedded
    embedding    vector,
    PRIMARY KEY (collection, chunk_id)
);
CREATE INDEX filing_chunks_by_document ON filing_chunks (collection, document_id);
CREATE INDEX filing_chunks_by_content ON filing_chunks (collection, content_hash);
CREATE INDEX filing_chunks_unextracted ON filing_chunks (collection) WHERE extractor IS NULL;

-- What a build has read from one file and not yet published. It goes with the run's other scratch.
CREATE TABLE document_drafts (
    work_id text NOT NULL,
    index   integer NOT NULL,
    LIKE documents,
    PRIMARY KEY (work_id, index, document_id),
    FOREIGN KEY (work_id, index) REFERENCES work_items ON DELETE CASCADE
);

CREATE TABLE passage_drafts (
    work_id text NOT NULL,
    index   integer NOT NULL,
    LIKE filing_chunks,
    PRIMARY KEY (work_id, index, document_id, chunk_id),
    FOREIGN KEY (work_id, index) REFERENCES work_items ON DELETE CASCADE
);

CREATE TABLE extractions (
    collection   text NOT NULL,
    content_hash text NOT NULL,
    extractor    text NOT NULL,  -- the rules' version, or a hash of the model, prompt and options
    found        jsonb NOT NULL,
    PRIMARY KEY (collection, content_hash, extractor)
);
CREATE INDEX extractions_by_model ON extractions (collection) WHERE extractor !~ '^(rules-[0-9]+$|import:)';

-- A name as one passage gives it. Several names of one passage may stand for one entity.
CREATE TABLE entity_mentions (
    collection  text NOT NULL,
    chunk_id    uuid NOT NULL,
    name_key    text NOT NULL,     -- the name, folded
    type        text NOT NULL,
    name        text NOT NULL,
    aliases     text[] NOT NULL,
    origin      text NOT NULL,     -- model, rules or import
    description text NOT NULL,
    occurrences integer NOT NULL,
    is_subject  boolean NOT NULL,  -- the passage is about it
    document_id uuid NOT NULL,
    entity_id   uuid NOT NULL,
    entity_key  text NOT NULL,
    PRIMARY KEY (collection, chunk_id, name_key)
);
CREATE INDEX entity_mentions_by_entity ON entity_mentions (collection, entity_id, document_id);
CREATE INDEX entity_mentions_by_name ON entity_mentions (collection, name_key);

-- Each name with itself, and with every other that it might stand for. An edit resolves only the names linked so.
CREATE TABLE name_variants (
    collection text NOT NULL,
    name_key   text NOT NULL,
    variant    text NOT NULL,
    PRIMARY KEY (name_key, collection, variant)
);
CREATE INDEX name_variants_by_variant ON name_variants (variant, collection);

-- A relationship as one passage states it, between two of its names that are different entities.
CREATE TABLE entity_statements (
    collection  text NOT NULL,
    chunk_id    uuid NOT NULL,
    source_key  text NOT NULL,
    target_key  text NOT NULL,
    relation    text NOT NULL,
    description text NOT NULL,
    src         uuid NOT NULL,
    dst         uuid NOT NULL,
    -- As in ids.edge_id.
    edge_id     uuid GENERATED ALWAYS AS (
        md5(src::text || chr(31) || dst::text || chr(31) || relation || chr(31))::uuid
    ) STORED,
    PRIMARY KEY (collection, chunk_id, source_key, target_key, relation)
);
CREATE INDEX entity_statements_by_edge ON entity_statements (collection, edge_id);

CREATE TABLE passage_claims (
    collection  text NOT NULL,
    chunk_id    uuid NOT NULL,
    position    integer NOT NULL,
    subject     text NOT NULL,
    object      text,
    subject_key text,  -- null unless the passage lists it as an entity
    object_key  text,
    type        text NOT NULL,
    status      text NOT NULL,  -- true, false or suspected
    start_date  date,
    end_date    date,
    description text NOT NULL,
    source_text text NOT NULL,
    PRIMARY KEY (collection, chunk_id, position)
);

CREATE VIEW entity_claims AS
SELECT c.collection, md5(c.chunk_id::text || c.position)::uuid AS claim_id, c.chunk_id,
       s.entity_id AS subject_id, c.subject, o.entity_id AS object_id, c.object,
       c.type, c.status, c.start_date, c.end_date, c.description, c.source_text
FROM passage_claims c
LEFT JOIN entity_mentions s ON (s.collection, s.chunk_id, s.name_key) = (c.collection, c.chunk_id, c.subject_key)
LEFT JOIN entity_mentions o ON (o.collection, o.chunk_id, o.name_key) = (c.collection, c.chunk_id, c.object_key);

-- An entity or edge whose descriptions outgrew their budget, and the model's summary of them once there is one.
CREATE TABLE long_descriptions (
    collection text NOT NULL,
    owner_id   uuid NOT NULL,
    parts      text[] NOT NULL,
    summary    text,
    PRIMARY KEY (collection, owner_id)
);
