-- What version 2 adds. The table is made in every state, but the version rises only with its first row: a release that
-- knows version 1 alone would overlook the rows, and use keys that they may have revoked.

-- The leaves that have been hashed but not held to the log's rules, and so are not in `entries`: those of an unknown
-- kind, and all later ones for their ids. From the first leaf that names no id on, `id` is empty.
CREATE TABLE IF NOT EXISTS unread (
    registry INTEGER NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    leaf BLOB NOT NULL,
    PRIMARY KEY (registry, id, position)
) WITHOUT ROWID;
