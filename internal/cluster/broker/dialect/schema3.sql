UPDATE hocket_schema SET version = 3;

ALTER TABLE hocket_run ADD COLUMN lease bigint NOT NULL DEFAULT 5000000000;
ALTER TABLE hocket_run ADD COLUMN closes_as text NOT NULL DEFAULT '';
ALTER TABLE hocket_attempt ADD COLUMN reason text NOT NULL DEFAULT '';
ALTER TABLE hocket_attempt ADD COLUMN successor bigint NOT NULL DEFAULT 0;
