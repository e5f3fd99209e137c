-- Valid replies, under a hash of the whole request.
CREATE TABLE model_replies (
    collection   text NOT NULL,
    request_hash bytea NOT NULL,
    reply        text NOT NULL,
    PRIMARY KEY (collection, request_hash)
);

-- One row a request to a model. While a call is `sent`, its tokens and cost are an estimate and `ends_at` is a lease
-- that its worker renews. A `sent` call whose lease has run out was lost: the provider may have billed it, so all
-- that it reserved counts against the ceiling.
CREATE TABLE model_calls (
    call_id           uuid PRIMARY KEY,
    collection        text NOT NULL,
    budget_id         text NOT NULL,
    job_id            text NOT NULL,
    workflow_id       text NOT NULL,
    step              text NOT NULL,
    model             text NOT NULL,
    request_hash      bytea NOT NULL,
    batched           boolean NOT NULL,
    state             text NOT NULL CHECK (state IN ('sent', 'answered', 'unusable', 'refused')),
    prompt_tokens     bigint NOT NULL,
    completion_tokens bigint NOT NULL,
    cost_usd          double precision,
    reserved_tokens   bigint NOT NULL,
    reserved_usd      double precision,
    started_at        timestamptz NOT NULL,
    ends_at           timestamptz NOT NULL
);
CREATE INDEX ON model_calls (budget_id, job_id);
CREATE INDEX ON model_calls (model, ends_at);
CREATE INDEX ON model_calls (request_hash) WHERE state = 'sent';
CREATE INDEX ON model_calls (budget_id) WHERE state = 'sent';

-- What a run with a ceiling has taken of it: the use of the calls that ended, and the reservations of the others.
CREATE TABLE model_budgets (
    budget_id  text PRIMARY KEY,
    collection text NOT NULL,
    tokens     bigint NOT NULL DEFAULT 0,
    usd        double precision NOT NULL DEFAULT 0
);

CREATE FUNCTION release_reservation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE model_budgets
    SET tokens = tokens - old.reserved_tokens + new.prompt_tokens + new.completion_tokens,
        usd = usd - coalesce(old.reserved_usd, 0) + coalesce(new.cost_usd, 0)
    WHERE budget_id = new.budget_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER release_reservation AFTER UPDATE OF state ON model_calls
FOR EACH ROW WHEN (old.state = 'sent' AND new.state <> 'sent') EXECUTE FUNCTION release_reservation();

-- While a question waits for room under a model's rate limit, index jobs take none.
CREATE TABLE model_waits (
    model   text PRIMARY KEY,
    ends_at timestamptz NOT NULL
);

-- Requests on their way through the Batch API.
CREATE TABLE model_batch_requests (
    collection   text NOT NULL,
    request_hash bytea NOT NULL,
    job_id       text NOT NULL,
    model        text NOT NULL,
    request      jsonb NOT NULL,
    call_id      uuid,
    batch_key    uuid,
    PRIMARY KEY (collection, request_hash)
);
CREATE INDEX ON model_batch_requests (batch_key);

CREATE TABLE model_batches (
    batch_key   uuid PRIMARY KEY,
    collection  text NOT NULL,
    job_id      text NOT NULL,
    provider_id text,
    created_at  timestamptz NOT NULL DEFAULT now()
);

-- Decides whether a call may be sent, and records it if so. It is a function so that the locks which make ceilings
-- and rate limits hold across workers are never held while a worker's reply travels.
CREATE FUNCTION admit_model_call(
    call model_calls, max_tokens bigint, max_usd double precision, max_requests_a_minute bigint,
    max_tokens_a_minute bigint, lease interval, bulk boolean, OUT verdict text, OUT stored text
) LANGUAGE plpgsql AS $$
DECLARE
    used record;
    budget model_budgets;
    moment timestamptz;
BEGIN
    IF NOT call.batched THEN  -- A batch admits more calls in one transaction than Postgres has room to lock.
        PERFORM pg_advisory_xact_lock(hashtextextended(call.collection || encode(call.request_hash, 'hex'), 3));
    END IF;
    -- In this order: a call stops being `sent` in the transaction that stores its reply.
    IF EXISTS (
        SELECT FROM model_calls c
        WHERE c.request_hash = call.request_hash AND c.collection = call.collection AND c.state = 'sent'
          AND c.ends_at > clock_timestamp() AND NOT c.batched
    ) THEN
        verdict := 'twin';
        RETURN;
    END IF;
    SELECT r.reply INTO stored FROM model_replies r
    WHERE r.collection = call.collection AND r.request_hash = call.request_hash;
    IF FOUND THEN
        verdict := 'stored';
        RETURN;
    END IF;

    IF num_nonnulls(max_tokens, max_usd) > 0 THEN
        INSERT INTO model_budgets VALUES (call.budget_id, call.collection) ON CONFLICT DO NOTHING;
        SELECT * INTO budget FROM model_budgets WHERE budget_id = call.budget_id FOR UPDATE;
        IF budget.tokens + call.reserved_tokens > max_tokens OR budget.usd + call.reserved_usd > max_usd THEN
            -- Calls on their way will give back most of what they reserved.
            SELECT coalesce(sum(c.reserved_tokens), 0) AS tokens, coalesce(sum(c.reserved_usd), 0) AS usd INTO used
            FROM model_calls c
            WHERE c.budget_id = call.budget_id AND c.state = 'sent' AND c.ends_at > clock_timestamp();
            verdict := CASE
                WHEN budget.tokens - used.tokens + call.reserved_tokens > max_tokens THEN 'max_tokens'
                WHEN budget.usd - used.usd + call.reserved_usd > max_usd THEN 'max_cost_usd'
                ELSE 'held'
            END;
            RETURN;
        END IF;
    END IF;

    IF num_nonnulls(max_requests_a_minute, max_tokens_a_minute) > 0 THEN
        PERFORM pg_advisory_xact_lock(hashtextextended('rate of ' || call.model, 3));
        moment := clock_timestamp();
        IF bulk AND EXISTS (SELECT FROM model_waits w WHERE w.model = call.model AND w.ends_at > moment) THEN
            verdict := 'rate';
            RETURN;
        END IF;
        -- A call counts until a minute after it ended, so the limit holds whenever the provider saw it arrive.
        SELECT count(*) AS requests,
               sum(CASE c.state WHEN 'sent' THEN c.reserved_tokens ELSE c.prompt_tokens + c.completion_tokens END) AS tokens
        INTO used
        FROM model_calls c
        WHERE c.model = call.model AND c.ends_at > moment - interval '1 minute' AND NOT c.batched;
        IF used.requests >= max_requests_a_minute OR used.tokens + call.reserved_tokens > max_tokens_a_minute THEN
            IF NOT bulk THEN
                INSERT INTO model_waits VALUES (call.model, moment + interval '3 seconds')
                ON CONFLICT (model) DO UPDATE SET ends_at = excluded.ends_at;
            END IF;
            verdict := 'rate';
            RETURN;
        END IF;
    END IF;

    IF budget.budget_id IS NOT NULL THEN
        UPDATE model_budgets SET tokens = tokens + call.reserved_tokens, usd = usd + coalesce(call.reserved_usd, 0)
        WHERE budget_id = call.budget_id;
    END IF;
    moment := clock_timestamp();
    call.state := 'sent';
    call.started_at := moment;
    call.ends_at := moment + lease;
    INSERT INTO model_calls SELECT call.*;
    verdict := 'admitted';
END
$$;
