-- Rubrics saved under a name, as JSON.
CREATE TABLE rubrics (name TEXT PRIMARY KEY, body TEXT NOT NULL, saved BIGINT NOT NULL);

-- Runs that are being set up step by step, and their files. Both go with the run that they became, or after a week.
CREATE TABLE setups (id TEXT PRIMARY KEY, state TEXT NOT NULL, run BIGINT, touched BIGINT NOT NULL);
CREATE TABLE uploads (setup TEXT PRIMARY KEY, body BYTEA NOT NULL);

-- Runs that a server has undertaken to finish, whatever becomes of its process.
CREATE TABLE adopted (run BIGINT PRIMARY KEY);
