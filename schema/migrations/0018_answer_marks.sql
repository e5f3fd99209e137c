-- How each thing that an answer cites stood when the answer was last written: see store/cited.py.
-- Both are null for an answer that was stored before.
ALTER TABLE graph_explanations
    ADD marks     jsonb,
    ADD marked_at timestamptz;
