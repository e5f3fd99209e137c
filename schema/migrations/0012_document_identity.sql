-- Whose a document is and of when, what the user says of it, its blocks, and its tagged facts.
-- A document that was stored before keeps its passages, and gets these when its file is built again.

ALTER TABLE documents
    ADD company        text,     -- `issuer` as people say it: Best Buy
    ADD ticker         text,
    ADD fiscal_year    integer,  -- as the company counts it
    ADD fiscal_quarter integer,  -- null for a whole year
    ADD period_end     date,     -- of a current report, the day of its earliest event
    ADD tags           text[] NOT NULL DEFAULT '{}',
    ADD stated         jsonb,    -- these columns as the document itself gives them
    ADD labels         jsonb NOT NULL DEFAULT '{}',  -- what the user said instead; null there means unknown
    ADD layout         jsonb;    -- blocks [kind, start, end, level, title, body], pages [offset, page], scanned [page]
CREATE INDEX documents_by_title ON documents (collection, title) WHERE key = source COLLATE "default";
CREATE INDEX documents_of_companies ON documents (collection) WHERE issuer IS NOT NULL OR ticker IS NOT NULL;

-- A draft with a negative index is a published document that only gets new labels.
ALTER TABLE document_drafts
    ADD company        text,
    ADD ticker         text,
    ADD fiscal_year    integer,
    ADD fiscal_quarter integer,
    ADD period_end     date,
    ADD tags           text[] NOT NULL DEFAULT '{}',
    ADD stated         jsonb,
    ADD labels         jsonb NOT NULL DEFAULT '{}',
    ADD layout         jsonb,
    ADD facts          jsonb;    -- rows of document_facts

ALTER TABLE filing_chunks
    ADD about   text NOT NULL DEFAULT '',        -- its document's form and period, indexed beside `subject`
    ADD scanned boolean NOT NULL DEFAULT false;  -- some of it was read by OCR
ALTER TABLE passage_drafts
    ADD about   text NOT NULL DEFAULT '',
    ADD scanned boolean NOT NULL DEFAULT false;

-- The issuer of a document that states no CIK. Its `mentions` edge has matchedBy in `attrs`.
CREATE TABLE document_issuers (
    collection  text NOT NULL,
    document_id uuid NOT NULL,
    cik         text NOT NULL,
    matched_by  text NOT NULL,  -- ticker or name
    PRIMARY KEY (collection, document_id)
);

-- What the filer tagged in inline XBRL.
CREATE TABLE document_facts (
    collection   text NOT NULL,
    document_id  uuid NOT NULL,
    position     integer NOT NULL,  -- from 0, in its document
    concept      text NOT NULL,     -- us-gaap:Revenues
    value        numeric,           -- with sign and scale applied; null for text
    text         text NOT NULL,     -- as printed
    unit         text,
    scale        integer NOT NULL,  -- the power of ten by which the printed number was multiplied
    decimals     integer,           -- -6: exact to a million
    period_start date,              -- null for an instant
    period_end   date,
    dimensions   jsonb NOT NULL,    -- {axis: member}; empty for the company as a whole
    page         integer,
    start_offset integer,           -- in documents.text; null for a fact that is not shown
    PRIMARY KEY (collection, document_id, position)
);
