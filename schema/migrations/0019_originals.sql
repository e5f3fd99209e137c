-- The file that a document was read from, for as long as the document stays. A file of several documents is not kept,
-- since it would outlast the removal of one. A document that was stored before gets its file when that is built again.

CREATE TABLE originals (
    collection  text NOT NULL,
    document_id uuid NOT NULL,
    fingerprint text NOT NULL,  -- that of the document that was read from it, without its labels' part
    sha256      text NOT NULL,
    size        bigint NOT NULL,
    format      text NOT NULL,
    PRIMARY KEY (collection, document_id)
);

CREATE TABLE original_chunks (
    collection  text NOT NULL,
    document_id uuid NOT NULL,
    number      integer NOT NULL,
    data        bytea NOT NULL,
    PRIMARY KEY (collection, document_id, number),
    FOREIGN KEY (collection, document_id) REFERENCES originals ON DELETE CASCADE
);
