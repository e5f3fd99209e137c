-- A passage's collection and document are indexed as two more terms, so that a search reads no row outside them.
CREATE INDEX filing_chunks_by_term ON filing_chunks
    USING gin ((terms || ARRAY['@' || collection, '#' || document_id::text]));
CREATE INDEX filing_chunks_by_digest ON filing_chunks (collection, digest);
CREATE INDEX filing_chunks_unembedded ON filing_chunks (collection, document_id) WHERE embedding IS NULL;

-- Kept by each publication, so that a question need not count them.
CREATE TABLE passage_counts (
    collection text PRIMARY KEY,
    passages   bigint NOT NULL
);

-- The one model whose vectors a collection holds.
CREATE TABLE embedding_models (
    collection text PRIMARY KEY,
    model      text NOT NULL
);

-- A unit vector for each window of a passage, so that its end is found as well as its start. Passages with the same
-- content share rows. filing_chunks.embedding is the mean of a passage's windows.
CREATE TABLE passage_vectors (
    collection text NOT NULL,
    digest     uuid NOT NULL,
    part       smallint NOT NULL,
    dimensions integer NOT NULL,
    embedding  halfvec STORAGE MAIN NOT NULL,
    PRIMARY KEY (collection, digest, part)
);

-- HNSW needs a fixed length, so each common one has an index. Other lengths are scanned.
DO $$
DECLARE size integer;
BEGIN
    FOREACH size IN ARRAY ARRAY[384, 512, 768, 1024, 1536, 3072] LOOP
        EXECUTE format(
            'CREATE INDEX passage_vectors_near_%1$s ON passage_vectors
             USING hnsw ((embedding::halfvec(%1$s)) halfvec_ip_ops) WHERE dimensions = %1$s', size);
    END LOOP;
END $$;
