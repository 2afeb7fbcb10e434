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
