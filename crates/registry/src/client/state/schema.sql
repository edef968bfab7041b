-- A client's state, version 1. The version is the database's user_version. unread.sql has what version 2 adds.

-- The tree's right edge, and the signed checkpoint for it, of each registry.
CREATE TABLE registries (
    number INTEGER PRIMARY KEY,
    identity BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL DEFAULT 0,
    edge BLOB NOT NULL DEFAULT x'',
    checkpoint TEXT
);

-- The logs. They are ordered by id, because the rules and every look-up concern one id.
CREATE TABLE entries (
    registry INTEGER NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    leaf BLOB NOT NULL,
    PRIMARY KEY (registry, id, position)
) WITHOUT ROWID;

-- The keys of peers that have been used: seen at first use, signed by a trusted key, or confirmed.
CREATE TABLE trusted (
    registry INTEGER NOT NULL,
    id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (registry, id, fingerprint)
) WITHOUT ROWID;

-- The user's own ids, with the key that each should have.
CREATE TABLE own (
    registry INTEGER NOT NULL,
    id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (registry, id)
) WITHOUT ROWID;

-- Kept for ever, and across registries, so that a new identity cannot revive a key.
CREATE TABLE revoked (fingerprint BLOB PRIMARY KEY) WITHOUT ROWID;

-- Key files whose proofs have verified. Only a cache.
CREATE TABLE keys (fingerprint BLOB PRIMARY KEY, file BLOB NOT NULL);

PRAGMA user_version = 1;
