-- Each time that a memory was forgotten, here or where a passport came from.
CREATE TABLE forget_marks (id TEXT NOT NULL, at TEXT NOT NULL, PRIMARY KEY (id, at)) WITHOUT ROWID;

-- What rests on forgotten chats waits here for their return, where no reader finds it.
CREATE TABLE forgotten_entries AS SELECT * FROM entries WHERE 0;
CREATE UNIQUE INDEX forgotten_entries_by_id ON forgotten_entries (id);
CREATE TABLE forgotten_facts AS SELECT * FROM facts WHERE 0;
CREATE UNIQUE INDEX forgotten_facts_by_id ON forgotten_facts (id);
-- A run's background with the lines that forgotten chats gave it. `lines` is JSON.
CREATE TABLE whole_backgrounds (
    run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE, lines TEXT NOT NULL
) WITHOUT ROWID;

-- Chats whose prompts are forgotten, erased, or kept again. A hub is told, and does likewise.
CREATE TABLE prompt_fates (
    session TEXT PRIMARY KEY, fate TEXT NOT NULL, is_sent INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Whether another machine sent it. Where that is unknown, its host tells.
ALTER TABLE prompts ADD COLUMN is_received INTEGER;

-- See app/memory/chat_traces.py.
INSERT INTO meta SELECT 'chat traces due', 'true' WHERE EXISTS (
    SELECT 1 FROM erased_memories UNION ALL SELECT 1 FROM memories WHERE forgotten NOT NULL
);
