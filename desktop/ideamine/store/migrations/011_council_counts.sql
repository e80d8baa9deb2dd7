-- By the id of the request that brought them, what became of the rows of an experiment's files.
ALTER TABLE experiments ADD COLUMN tallies TEXT NOT NULL DEFAULT '{}';

-- The dissent of a plan that is written already lacks the objections of its first two steps.
INSERT INTO meta SELECT 'packets due', 'true' WHERE EXISTS (SELECT 1 FROM runs);
