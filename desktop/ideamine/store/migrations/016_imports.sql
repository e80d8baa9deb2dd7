-- The watcher asks every second for an idea that awaits triage and was not imported.
DROP INDEX ideas_unjudged;
CREATE INDEX ideas_unjudged ON ideas (source IS 'import', number) WHERE lane = 'inbox' OR (
    lane IN ('do', 'maybe') AND json_extract(triage, '$.at') IS NULL
    AND coalesce(json_extract(triage, '$.brief'), '') = ''
);
