-- Sync looks for pictures to exchange in every round, and few ideas have any.
CREATE INDEX ideas_with_pictures ON ideas (number)
WHERE json_type(extra, '$.attachments') = 'array';
