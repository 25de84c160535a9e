-- A `record` is JSON. The other columns are copies of its fields, for the indexes.

CREATE TABLE chats (
    position INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    task     TEXT,
    folder   TEXT NOT NULL,
    archived INTEGER NOT NULL,
    -- A turn is in flight or a goal is unfinished.
    in_play  INTEGER NOT NULL,
    -- A crash now would leave something to put in order.
    busy     INTEGER NOT NULL,
    record   TEXT NOT NULL
);
CREATE INDEX chats_by_folder ON chats (folder) WHERE NOT archived;
CREATE INDEX chats_of_owner ON chats (position) WHERE task IS NULL;
CREATE INDEX chats_in_play ON chats (position) WHERE in_play;
CREATE INDEX chats_busy ON chats (position) WHERE busy;

CREATE TABLE turns (
    chat    TEXT NOT NULL,
    number  INTEGER NOT NULL,
    message INTEGER,
    -- The two ends of the final reply, for transcripts.
    reply   TEXT,
    record  TEXT NOT NULL,
    PRIMARY KEY (chat, number)
);
CREATE INDEX turns_by_message ON turns (chat, message) WHERE message IS NOT NULL;

CREATE TABLE entries (
    chat     TEXT NOT NULL,
    turn     INTEGER NOT NULL,
    position INTEGER NOT NULL,
    record   TEXT NOT NULL,
    PRIMARY KEY (chat, turn, position)
);

-- The owner's messages that wait for their turn.
CREATE TABLE inbox (
    chat    TEXT NOT NULL,
    message INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (chat, message)
);

CREATE TABLE usage (
    day      TEXT NOT NULL,
    -- Empty for the owner's own chats.
    task     TEXT NOT NULL,
    agent    TEXT NOT NULL,
    input    INTEGER NOT NULL,
    output   INTEGER NOT NULL,
    left_out INTEGER NOT NULL,
    PRIMARY KEY (day, task, agent)
) WITHOUT ROWID;

-- Every folder that large results were stored in. It moves with TMPDIR and the settings.
CREATE TABLE spill_roots (path TEXT PRIMARY KEY) WITHOUT ROWID;

-- What a hand must not change: grants, claims, and the version in force.
CREATE TABLE tasks (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
