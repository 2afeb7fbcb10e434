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
