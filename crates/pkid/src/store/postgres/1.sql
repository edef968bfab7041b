-- One row. Whoever appends holds its lock, so indexes have no gaps and commit in order.
CREATE TABLE swoosh_registry (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format bigint NOT NULL,
    identity bytea NOT NULL CHECK (length(identity) = 32),
    size bigint NOT NULL CHECK (size >= 0),
    -- That of the last entry, or the identity if there is none.
    chain bytea NOT NULL CHECK (length(chain) = 32)
);

CREATE TABLE swoosh_entries (
    index bigint PRIMARY KEY,
    entry bytea NOT NULL,
    -- SHA-256(the chain before it ‖ entry).
    chain bytea NOT NULL
);

CREATE TABLE swoosh_files (
    -- "k" ‖ fingerprint for a key, and "s" ‖ SHA-256 for a signature.
    name bytea PRIMARY KEY,
    sha256 bytea NOT NULL,
    bytes bytea NOT NULL
);
-- They look random, so trying to compress them only costs time.
ALTER TABLE swoosh_files ALTER bytes SET STORAGE EXTERNAL;

CREATE TABLE swoosh_invites (
    token_sha256 bytea PRIMARY KEY,
    id text NOT NULL,
    -- In seconds since 1970.
    expires bigint NOT NULL,
    replace boolean NOT NULL,
    spent boolean NOT NULL
);
