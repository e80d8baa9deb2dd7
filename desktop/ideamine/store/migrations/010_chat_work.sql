ALTER TABLE memories ADD COLUMN gist TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN branch TEXT;
ALTER TABLE memories ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN commits TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN pull_request TEXT;
ALTER TABLE memories ADD COLUMN edited TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN digest_version INTEGER NOT NULL DEFAULT 0;
CREATE INDEX memories_by_digest ON memories (kind, digest_version, updated);

ALTER TABLE episodes ADD COLUMN sequel TEXT NOT NULL DEFAULT '';

-- A word that the user has corrected in a memory. `now` is empty if it is unclear what replaced it.
CREATE TABLE corrections (
    memory TEXT NOT NULL REFERENCES memories ON DELETE CASCADE,
    was TEXT NOT NULL,
    now TEXT NOT NULL,
    context TEXT NOT NULL,
    PRIMARY KEY (memory, was)
) WITHOUT ROWID;

-- See app/upgrade/memory.py.
INSERT INTO meta SELECT 'memory upgrade due', 'true'
WHERE EXISTS (SELECT 1 FROM entries UNION ALL SELECT 1 FROM memories UNION ALL SELECT 1 FROM facts);

-- See app/stored_secrets. A new archive has nothing to mask.
INSERT INTO meta SELECT 'masking due', '{}'
WHERE EXISTS (
    SELECT 1 FROM feed UNION ALL SELECT 1 FROM prompts UNION ALL SELECT 1 FROM happenings
    UNION ALL SELECT 1 FROM runs UNION ALL SELECT 1 FROM discoveries UNION ALL SELECT 1 FROM roadmaps
    UNION ALL SELECT 1 FROM facts UNION ALL SELECT 1 FROM reminders UNION ALL SELECT 1 FROM jobs
);
-- The published copy is written again, now with its secrets masked.
UPDATE meta SET value = json_set(value, '$.version', '') WHERE key = 'publishing';
