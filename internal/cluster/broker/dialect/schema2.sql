UPDATE hocket_schema SET version = 2;

ALTER TABLE hocket_run ADD COLUMN max_running integer NOT NULL DEFAULT 0;
ALTER TABLE hocket_run ADD COLUMN lost boolean NOT NULL DEFAULT false;
UPDATE hocket_run SET lost = true WHERE id IN (SELECT run FROM hocket_attempt WHERE outcome = 'lost');

CREATE TABLE hocket_ticket (
    id           bigint PRIMARY KEY,
    state        text NOT NULL,
    run          bigint NOT NULL,
    seq          bigint NOT NULL,
    due          bigint NOT NULL,
    attempts     integer NOT NULL,
    backoff      bigint NOT NULL,
    failures     integer NOT NULL,
    losses       integer NOT NULL,
    last_chance  boolean NOT NULL,
    limited      boolean NOT NULL,
    spec         {bytes},
    worker       text NOT NULL DEFAULT '',
    started      bigint,
    renewed      bigint
);
CREATE INDEX hocket_ticket_queue ON hocket_ticket (state, run, due, id);

CREATE TABLE hocket_note (
    run   bigint NOT NULL,
    text  text NOT NULL,
    PRIMARY KEY (run, text)
);
