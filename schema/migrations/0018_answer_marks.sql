-- What an answer was last written from. All are null for one that was stored before.
ALTER TABLE graph_explanations
    ADD version    bigint,  -- the collection's, before the evidence was read; 0 if that is not known
    ADD graph      text,    -- what told its ownership graph from others then: see store/graph/editions.py
    ADD marks      jsonb,   -- how each cited thing stood: see store/cited.py. Null if the version moved meanwhile
    ADD asked_with jsonb;   -- the fields of the request, beside the question
