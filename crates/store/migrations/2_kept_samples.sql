-- What the labelled sample of a deleted run showed about its judges, as JSON of counts alone. Later runs go on being
-- corrected by it, so that deleting one run cannot change the gate of another.
CREATE TABLE kept_samples (
    setup BYTEA NOT NULL,
    run_id TEXT NOT NULL,
    started BIGINT NOT NULL,
    counts TEXT NOT NULL,
    PRIMARY KEY (setup, run_id)
);
