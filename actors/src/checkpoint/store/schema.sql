-- Contents, by their SHA-256: a zstd frame, or the digests of a long content's chunks.
CREATE TABLE blobs (
    digest  BLOB NOT NULL UNIQUE,
    is_list INTEGER NOT NULL,
    data    BLOB NOT NULL
);
CREATE INDEX lists ON blobs (digest) WHERE is_list;

-- What the last look at `folder` saw in each of its folders.
CREATE TABLE listings (
    folder      TEXT NOT NULL,
    path        BLOB NOT NULL,
    fingerprint INTEGER NOT NULL,
    listing     BLOB NOT NULL,
    UNIQUE (folder, path)
);

CREATE TABLE turns (
    chat   TEXT NOT NULL,
    number INTEGER NOT NULL,
    folder TEXT NOT NULL,
    -- Seconds since 1970.
    began  INTEGER NOT NULL,
    -- It has had its first checkpoint and not its last, so all that a look finds is its change.
    open   INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (chat, number)
) WITHOUT ROWID;
CREATE INDEX open_turns ON turns (folder) WHERE open;

CREATE TABLE changes (
    chat   TEXT NOT NULL,
    turn   INTEGER NOT NULL,
    path   BLOB NOT NULL,
    before BLOB NOT NULL,
    after  BLOB NOT NULL,
    -- The undo that has put it back.
    undo   INTEGER,
    PRIMARY KEY (chat, turn, path)
) WITHOUT ROWID;

-- Undos that can be redone, and the record of intent of an undo or a redo that is under way.
CREATE TABLE undos (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    chat   TEXT NOT NULL,
    began  INTEGER NOT NULL,
    phase  TEXT NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX undos_by_chat ON undos (chat);
CREATE INDEX unfinished_undos ON undos (id) WHERE phase != 'done';

-- What a chat's next turn has to be told.
CREATE TABLE news (
    chat TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX news_by_chat ON news (chat);

PRAGMA user_version = 1;
