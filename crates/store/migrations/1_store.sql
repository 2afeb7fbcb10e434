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

-- People's grades. Each belongs to the hash of a case's content and of the question asked, so it outlives its run.
CREATE TABLE labels (
    question BYTEA NOT NULL,
    content BYTEA NOT NULL,
    rater TEXT NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    note TEXT,
    answer TEXT,
    given BIGINT NOT NULL,
    PRIMARY KEY (question, content, rater)
);

-- Random samples, in the order drawn. Runs that put one question to the very same cases share a population.
CREATE TABLE draws (
    population BYTEA NOT NULL,
    turn BIGINT NOT NULL,
    place BIGINT NOT NULL,
    content BYTEA NOT NULL,
    drawn_from TEXT NOT NULL,
    PRIMARY KEY (population, turn)
);

-- The runs that have a sample, by the hash of their judges and rubric, for later runs to find.
CREATE TABLE sampled_runs (setup BYTEA NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (setup, run));

-- The cases whose labels a rubric was fitted to.
CREATE TABLE tuned (question BYTEA NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (question, content));

-- A question that `tune` reworded keeps the labels of the original.
CREATE TABLE rewordings (question BYTEA PRIMARY KEY, original BYTEA NOT NULL);

-- Reviewers' decisions on verdicts. Rows are only added; the newest of a case stands.
CREATE TABLE reviews (
    run BIGINT NOT NULL,
    place BIGINT NOT NULL,
    given BIGINT NOT NULL,
    verdict TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, place, given)
);

-- Batches that a provider is working on. A row is written before its batch is created, and gets its id afterwards.
-- It belongs to no run: whichever run next needs one of its `keys` (16 bytes each) collects it.
CREATE TABLE batches (
    label TEXT PRIMARY KEY,
    judge BYTEA NOT NULL,
    id TEXT,
    submitted BIGINT NOT NULL,
    keys BYTEA NOT NULL
);

-- Rubrics saved under a name, as JSON.
CREATE TABLE rubrics (name TEXT PRIMARY KEY, body TEXT NOT NULL, saved BIGINT NOT NULL);

-- Runs that are being set up step by step, and their files. Both go with the run that they became, or after a week.
CREATE TABLE setups (id TEXT PRIMARY KEY, state TEXT NOT NULL, run BIGINT, touched BIGINT NOT NULL);
CREATE TABLE uploads (setup TEXT PRIMARY KEY, body BYTEA NOT NULL);

-- Runs that a server has undertaken to finish, whatever becomes of its process.
CREATE TABLE adopted (run BIGINT PRIMARY KEY);

-- A run that is with the workers. The stamp tells this hand-over from an earlier one of the same run.
-- `committed` is what its calls have cost, counting the `calling` ones that are in flight at their worst case.
CREATE TABLE dispatches (
    run BIGINT PRIMARY KEY,
    stamp BIGINT NOT NULL UNIQUE,
    committed DOUBLE PRECISION NOT NULL,
    calling BIGINT NOT NULL
);

-- The first position of each of its jobs that has not been finished.
CREATE TABLE unfinished (run BIGINT NOT NULL, start BIGINT NOT NULL, PRIMARY KEY (run, start));

-- When each judge with a rate limit may next be called, by any process.
CREATE TABLE paces (judge BYTEA PRIMARY KEY, due BIGINT NOT NULL);

-- Programs' tokens and people's sessions, by the hash of their secret. Neither is exported.
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash BYTEA NOT NULL UNIQUE,
    role TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE TABLE sessions (name TEXT NOT NULL, hash BYTEA PRIMARY KEY, role TEXT NOT NULL, expires BIGINT NOT NULL);

-- Who did what. Rows are only added, and outlive their subject. `copied` marks those that came from another store.
CREATE TABLE activity (
    done BIGINT NOT NULL,
    who TEXT NOT NULL,
    via TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    copied BIGINT NOT NULL,
    PRIMARY KEY (done, who, action, subject)
);
CREATE INDEX activity_by_subject ON activity (subject, done);
