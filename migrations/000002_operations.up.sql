-- Both are documents, and NULL until they are set.
ALTER TABLE jobs
    ADD COLUMN origin               json,
    ADD COLUMN requirements         json,
    ADD COLUMN requirements_version bigint NOT NULL DEFAULT 0;

CREATE INDEX jobs_ended ON jobs (ended_at) WHERE clean;

CREATE TABLE operations (
    job_id     text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    trigger_id text NOT NULL,
    arrival    bigint GENERATED ALWAYS AS IDENTITY,
    request    json NOT NULL,
    completion json, -- NULL until the operation has ended
    PRIMARY KEY (job_id, trigger_id)
);
