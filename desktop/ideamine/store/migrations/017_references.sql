-- Finds the ideas that have had a number, for a commit that still names them by it.
CREATE INDEX changes_by_former_number ON changes (json_extract(fields, '$.number[0]'))
    WHERE kind = 'edit' AND json_extract(fields, '$.number[0]') NOT NULL;

-- Notes may still have the numbers from before a join.
INSERT INTO meta SELECT 'references due', 'true' WHERE EXISTS (
    SELECT 1 FROM changes WHERE kind = 'edit' AND json_extract(fields, '$.number[0]') NOT NULL
);

-- The decisions on ideas are compared with their lanes before each operation.
CREATE INDEX entries_by_subject ON entries (about) WHERE about NOT NULL;
