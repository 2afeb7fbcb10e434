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
