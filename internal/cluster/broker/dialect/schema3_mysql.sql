CREATE TABLE IF NOT EXISTS hocket_run (
    id           bigint AUTO_INCREMENT PRIMARY KEY,
    kind         varchar(20) NOT NULL,
    title        text NOT NULL,
    spec         longblob NOT NULL,
    attempts     integer NOT NULL,
    backoff      bigint NOT NULL,
    folder       blob NOT NULL,
    created      bigint NOT NULL,
    jobs         bigint NOT NULL DEFAULT 0,
    sealed       boolean NOT NULL DEFAULT false,
    "stored"     bigint NOT NULL DEFAULT 0,
    driver       varchar(255) NOT NULL,
    driven       bigint NOT NULL,
    verdict      varchar(20) NOT NULL DEFAULT '',
    summary      longblob,
    closed       bigint,
    clearing     boolean NOT NULL DEFAULT false,
    reopened     bigint,
    max_running  integer NOT NULL DEFAULT 0,
    lost         boolean NOT NULL DEFAULT false,
    lease        bigint NOT NULL DEFAULT 5000000000,
    closes_as    varchar(20) NOT NULL DEFAULT '',
    INDEX hocket_run_open (kind, verdict)
) {options};

CREATE TABLE IF NOT EXISTS hocket_job (
    run     bigint NOT NULL,
    seq     bigint NOT NULL,
    spec    longblob NOT NULL,
    queued  boolean NOT NULL,
    PRIMARY KEY (run, seq)
) {options};

CREATE TABLE IF NOT EXISTS hocket_ticket (
    id           bigint AUTO_INCREMENT PRIMARY KEY,
    state        varchar(20) NOT NULL,
    run          bigint NOT NULL,
    seq          bigint NOT NULL,
    due          bigint NOT NULL,
    attempts     integer NOT NULL,
    backoff      bigint NOT NULL,
    failures     integer NOT NULL,
    losses       integer NOT NULL,
    last_chance  boolean NOT NULL,
    limited      boolean NOT NULL,
    spec         longblob,
    worker       varchar(255) NOT NULL DEFAULT '',
    started      bigint,
    renewed      bigint,
    INDEX hocket_ticket_queue (state, run, due, id)
) {options};

CREATE TABLE IF NOT EXISTS hocket_attempt (
    run        bigint NOT NULL,
    seq        bigint NOT NULL,
    id         bigint NOT NULL,
    counts     boolean NOT NULL,
    outcome    varchar(20) NOT NULL,
    worker     varchar(255) NOT NULL,
    started    bigint NOT NULL,
    ended      bigint NOT NULL,
    report     longblob,
    reason     varchar(600) NOT NULL DEFAULT '',
    successor  bigint NOT NULL DEFAULT 0,
    is_result  boolean AS (nullif(counts, false)) STORED,
    PRIMARY KEY (run, seq, id),
    UNIQUE INDEX hocket_attempt_counts (run, seq, is_result)
) {options};

CREATE TABLE IF NOT EXISTS hocket_chunk (
    run    bigint NOT NULL,
    name   varchar(255) NOT NULL,
    place  bigint NOT NULL,
    data   longblob NOT NULL,
    PRIMARY KEY (run, name, place)
) {options};

CREATE TABLE IF NOT EXISTS hocket_worker (
    id         bigint AUTO_INCREMENT PRIMARY KEY,
    host       varchar(255) NOT NULL,
    pid        integer NOT NULL,
    slots      integer NOT NULL,
    run        bigint NOT NULL,
    started    bigint NOT NULL,
    heartbeat  bigint NOT NULL,
    state      varchar(20) NOT NULL,
    running    integer NOT NULL DEFAULT 0,
    finished   bigint NOT NULL DEFAULT 0,
    dismissed  boolean NOT NULL DEFAULT false
) {options};

CREATE TABLE IF NOT EXISTS hocket_note (
    run   bigint NOT NULL,
    text  varchar(600) NOT NULL,
    PRIMARY KEY (run, text)
) {options};

CREATE TABLE IF NOT EXISTS hocket_schema (version integer PRIMARY KEY) {options};

INSERT INTO hocket_schema VALUES (3) ON DUPLICATE KEY UPDATE version = version;
