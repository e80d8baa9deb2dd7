-- By the id of the request that brought them, what became of the rows of an experiment's files.
ALTER TABLE experiments ADD COLUMN tallies TEXT NOT NULL DEFAULT '{}';
