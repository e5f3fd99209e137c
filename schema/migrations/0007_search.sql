CREATE INDEX filing_chunks_by_term ON filing_chunks USING gin (terms);
CREATE INDEX filing_chunks_by_digest ON filing_chunks (collection, digest);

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
