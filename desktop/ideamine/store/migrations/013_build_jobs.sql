-- Neither table is synced or put in a passport: both speak of this machine's folders.
CREATE TABLE build_jobs (
    id TEXT PRIMARY KEY,
    idea TEXT NOT NULL REFERENCES ideas ON DELETE CASCADE,
    request TEXT NOT NULL,
    project TEXT NOT NULL,
    folder TEXT NOT NULL,
    is_night INTEGER NOT NULL,
    queued TEXT NOT NULL,
    updated TEXT NOT NULL,
    state TEXT NOT NULL,
    step TEXT NOT NULL,
    reason TEXT NOT NULL,
    until TEXT,
    runner TEXT NOT NULL,
    model TEXT,
    budget REAL NOT NULL,
    cost REAL NOT NULL,
    is_cost_estimated INTEGER NOT NULL,
    branch TEXT NOT NULL,
    target TEXT NOT NULL,
    base TEXT,
    tip TEXT,
    is_prepared INTEGER NOT NULL,
    is_recheck INTEGER NOT NULL,
    is_trusted INTEGER NOT NULL,
    pull_request TEXT,
    disk_bytes INTEGER NOT NULL,
    -- These are JSON.
    conversation TEXT NOT NULL,
    attempt TEXT NOT NULL,
    report TEXT NOT NULL,
    last_check TEXT NOT NULL,
    conflict TEXT NOT NULL
);
CREATE INDEX build_jobs_by_idea ON build_jobs (idea);
CREATE INDEX build_jobs_by_state ON build_jobs (state);

CREATE TABLE build_setups (
    project TEXT PRIMARY KEY,
    install_command TEXT NOT NULL,
    check_command TEXT NOT NULL,
    hosts TEXT NOT NULL,
    readable TEXT NOT NULL,
    search_path TEXT NOT NULL,
    has_night_shift INTEGER NOT NULL
);
