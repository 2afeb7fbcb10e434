-- SQLite and PostgreSQL both run this. Times are microseconds since 1970, UTC.

-- Run numbers are never used twice, so a process that outlives its deleted run cannot write into another.
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO counters VALUES ('runs', 0);

CREATE TABLE runs (
    number BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    cause TEXT,
    started BIGINT NOT NULL,
    touched BIGINT NOT NULL,
    spec TEXT NOT NULL,
    summary TEXT
);

-- What each process that worked on a run spent.
CREATE TABLE sittings (run BIGINT NOT NULL, began BIGINT NOT NULL, totals TEXT NOT NULL, PRIMARY KEY (run, began));

-- Cases, as zstd-compressed JSON Lines. Runs of the same file share them.
CREATE TABLE chunks (hash BYTEA PRIMARY KEY, body BYTEA NOT NULL);
CREATE TABLE run_chunks (run BIGINT NOT NULL, start BIGINT NOT NULL, hash BYTEA NOT NULL, PRIMARY KEY (run, start));

-- Raw replies, by the hash of their request. A reply is never overwritten: a later one has a later stamp.
CREATE TABLE replies (
    key BYTEA NOT NULL,
    stamp BIGINT NOT NULL,
    body BYTEA NOT NULL,
    facts TEXT NOT NULL,
    PRIMARY KEY (key, stamp)
);

-- Which runs used which replies. Only deleting a run reads it, so it has no index to slow the writes.
CREATE TABLE uses (run BIGINT NOT NULL, key BYTEA NOT NULL, stamp BIGINT NOT NULL);

-- Outcomes, as zstd-compressed lines of `position<TAB>JSON`, and the index that finds, counts and sorts them.
CREATE TABLE blocks (run BIGINT NOT NULL, block BIGINT NOT NULL, body BYTEA NOT NULL, PRIMARY KEY (run, block));
CREATE TABLE verdicts (
    run BIGINT NOT NULL,
    place BIGINT NOT NULL,
    id TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score DOUBLE PRECISION,
    warnings BIGINT NOT NULL,
    settled BIGINT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (run, place)
) /* sqlite: WITHOUT ROWID */;
