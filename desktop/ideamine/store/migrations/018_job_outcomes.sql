-- Set while nobody waits for the job and the user has yet to be told how it ended.
ALTER TABLE jobs ADD COLUMN is_untold INTEGER NOT NULL DEFAULT 0;
-- What the job has done so far, and the action by which `undo` takes that back.
ALTER TABLE jobs ADD COLUMN achieved TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN action TEXT;
