CREATE TABLE hocket_schema (version integer NOT NULL);
INSERT INTO hocket_schema VALUES (1);

CREATE TABLE hocket_run (
    id        {serial},
    kind      text NOT NULL,
    title     text NOT NULL,
    spec      {bytes} NOT NULL,
    attempts  integer NOT NULL,
    backoff   bigint NOT NULL,
    folder    text NOT NULL,
    created   bigint NOT NULL,
    jobs      bigint NOT NULL DEFAULT 0,
    sealed    boolean NOT NULL DEFAULT false,
    stored    bigint NOT NULL DEFAULT 0,
    driver    text NOT NULL,
    driven    bigint NOT NULL,
    verdict   text NOT NULL DEFAULT '',
    summary   {bytes},
    closed    bigint,
    clearing  boolean NOT NULL DEFAULT false,
    reopened  bigint
);
CREATE INDEX hocket_run_clearing ON hocket_run (id) WHERE clearing;
CREATE INDEX hocket_run_open ON hocket_run (kind) WHERE verdict = '';

CREATE TABLE hocket_job (
    run     bigint NOT NULL,
    seq     bigint NOT NULL,
    spec    {bytes} NOT NULL,
    queued  boolean NOT NULL,
    PRIMARY KEY (run, seq)
);

CREATE TABLE hocket_attempt (
    run      bigint NOT NULL,
    seq      bigint NOT NULL,
    id       bigint NOT NULL,
    counts   boolean NOT NULL,
    outcome  text NOT NULL,
    worker   text NOT NULL,
    started  bigint NOT NULL,
    ended    bigint NOT NULL,
    report   {bytes},
    PRIMARY KEY (run, seq, id)
);
CREATE UNIQUE INDEX hocket_attempt_counts ON hocket_attempt (run, seq) WHERE counts;

CREATE TABLE hocket_chunk (
    run    bigint NOT NULL,
    name   text NOT NULL,
    place  bigint NOT NULL,
    data   {bytes} NOT NULL,
    PRIMARY KEY (run, name, place)
);
{plainChunks}

CREATE TABLE hocket_worker (
    id         {serial},
    host       text NOT NULL,
    pid        integer NOT NULL,
    slots      integer NOT NULL,
    run        bigint NOT NULL,
    started    bigint NOT NULL,
    heartbeat  bigint NOT NULL,
    state      text NOT NULL,
    running    integer NOT NULL DEFAULT 0,
    finished   bigint NOT NULL DEFAULT 0,
    dismissed  boolean NOT NULL DEFAULT false
);
