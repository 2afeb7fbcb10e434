-- Batches that a provider is working on. A row is written before its batch is created, and gets its id afterwards.
-- It belongs to no run: whichever run next needs one of its `keys` (16 bytes each) collects it.
CREATE TABLE batches (
    label TEXT PRIMARY KEY,
    judge BYTEA NOT NULL,
    id TEXT,
    submitted BIGINT NOT NULL,
    keys BYTEA NOT NULL
);
