-- Documents are json and not jsonb, which refuses \u0000. Each is {"format": N, "body": {...}}.

CREATE TABLE leases (
    name       text PRIMARY KEY, -- 'dispatcher', or 'job/' and a job's id
    epoch      bigint NOT NULL,
    holder     text,             -- NULL once released
    expires_at timestamptz NOT NULL
);

CREATE TABLE jobs (
    id               text PRIMARY KEY,
    arrival          bigint GENERATED ALWAYS AS IDENTITY, -- orders jobs submitted at the same instant
    run_token        text NOT NULL,
    name             text NOT NULL,
    graph            bytea NOT NULL, -- to read it: convert_from(graph, 'UTF8')
    checkpoint_dir   text NOT NULL,
    submitted_at     timestamptz NOT NULL,
    cancel_requested boolean NOT NULL,

    result_status    text,
    result_failure   text,
    ended_at         timestamptz,
    clean            boolean NOT NULL,

    -- These only rise, and apply to rows that arrive later too, so a late write cannot bring a checkpoint back.
    retain_checkpoints_from  bigint NOT NULL DEFAULT 0,
    forget_checkpoints_below bigint NOT NULL DEFAULT 0,
    checkpoints_discarded    boolean NOT NULL DEFAULT false,

    CONSTRAINT result_is_whole CHECK (num_nulls(result_status, result_failure, ended_at) IN (0, 3))
);

CREATE INDEX jobs_open ON jobs (submitted_at, arrival) WHERE NOT clean;

CREATE TABLE scheduler_states (
    job_id   text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    version  bigint NOT NULL,
    state    text NOT NULL,
    status   text NOT NULL,
    schedule json NOT NULL,
    history  json NOT NULL
);

CREATE TABLE checkpoints (
    job_id   text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    id       bigint NOT NULL,
    status   text NOT NULL,
    document json NOT NULL,
    PRIMARY KEY (job_id, id)
);
