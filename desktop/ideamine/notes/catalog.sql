-- Every note that was seen, also one that could not be read.
CREATE TABLE note_files (
    path TEXT NOT NULL PRIMARY KEY,
    signature TEXT NOT NULL,
    problem TEXT,
    -- Of its text, by which it is known again after a move.
    checksum BLOB,
    title TEXT NOT NULL,
    day TEXT NOT NULL,
    -- Whether the day is the note's own, and not just its file's.
    is_dated INTEGER NOT NULL,
    modified TEXT NOT NULL,
    -- Also set for a note that cannot be read, since it may say so.
    is_private INTEGER NOT NULL,
    -- A sample of its words, by which it is known again after a move and an edit.
    sketch BLOB,
    -- When a scan first saw this path, in seconds since 1970.
    arrived REAL NOT NULL
);
CREATE INDEX note_files_by_arrival ON note_files (arrived);
CREATE INDEX note_files_by_time ON note_files (modified);
CREATE INDEX note_files_with_problems ON note_files (path) WHERE problem IS NOT NULL;

-- The notes that have just gone, and may be about to come under another path.
CREATE TABLE note_departures (
    path TEXT NOT NULL PRIMARY KEY,
    checksum BLOB NOT NULL,
    sketch BLOB NOT NULL,
    arrived REAL NOT NULL,
    departed REAL NOT NULL
);

-- What a link may call a note. A file's name has rank 0, an alias 1 and a title 2.
CREATE TABLE note_names (
    name TEXT NOT NULL,
    path TEXT NOT NULL REFERENCES note_files ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    PRIMARY KEY (name, path)
) WITHOUT ROWID;
CREATE INDEX note_names_by_path ON note_names (path);

CREATE TABLE note_tags (
    path TEXT NOT NULL REFERENCES note_files ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (path, tag)
) WITHOUT ROWID;

CREATE TABLE note_links (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES note_files ON DELETE CASCADE,
    written TEXT NOT NULL,
    -- The last part of that. When a note of this name comes or goes, the link is resolved anew.
    name TEXT NOT NULL,
    target TEXT,
    kind TEXT NOT NULL,
    is_reversed INTEGER NOT NULL,
    context TEXT NOT NULL
);
CREATE INDEX note_links_by_source ON note_links (source);
CREATE INDEX note_links_by_target ON note_links (target);
CREATE INDEX note_links_by_name ON note_links (name);
