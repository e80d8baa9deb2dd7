-- See app/upgrade/ideas.py.
INSERT INTO meta SELECT 'replay due', 'true' WHERE EXISTS (SELECT 1 FROM changes);
