-- Times are milliseconds since 1970. Flags are 0 or 1. {identity} and {bytes} are the database's own types.

CREATE TABLE board (
    uid TEXT NOT NULL,  -- keeps this board's refs apart from another's in one repository
    format INTEGER NOT NULL,
    caps TEXT NOT NULL DEFAULT '{}'  -- the limits that a shared board's hosts have in common
);

-- Profiles, origins and workflows as they were when a task was created, stored once per content.
CREATE TABLE frozen (
    id {identity},
    digest BIGINT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX frozen_by_digest ON frozen (digest);

-- The names of the variables that a frozen profile or origin passes on. Never their values.
CREATE TABLE variables (name TEXT PRIMARY KEY);

CREATE TABLE tasks (
    id {identity},
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    assignee TEXT,
    runner TEXT,
    lane TEXT,  -- tasks that are held up for the same reasons share one; '' is nobody's, NULL is never claimed
    priority INTEGER NOT NULL,
    tenant TEXT,
    key TEXT,
    part_of BIGINT REFERENCES tasks,
    top BIGINT NOT NULL,
    fleet BIGINT,  -- the first task of the fleet that its top-level task belongs to
    depth INTEGER NOT NULL,
    step TEXT,
    held INTEGER NOT NULL,
    orders TEXT NOT NULL,
    workspace BIGINT NOT NULL,
    origin BIGINT NOT NULL REFERENCES frozen,
    profile BIGINT REFERENCES frozen,
    workflow BIGINT REFERENCES frozen,
    failures INTEGER NOT NULL,
    start_at BIGINT,
    wake_at BIGINT,
    archived INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at BIGINT,
    CHECK ((ended_at IS NOT NULL) = (status IN ('done', 'cancelled')))
);
CREATE UNIQUE INDEX tasks_by_key ON tasks (key, coalesce(tenant, '')) WHERE key IS NOT NULL;
CREATE INDEX tasks_ready ON tasks (status, lane, priority DESC, id) WHERE status = 'ready';
CREATE INDEX tasks_sleeping ON tasks (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX tasks_backing_off ON tasks (wake_at) WHERE wake_at IS NOT NULL AND failures > 0;
CREATE INDEX tasks_by_parent ON tasks (part_of, id) WHERE part_of IS NOT NULL;
-- The order of every list: unfinished tasks as they will run, then ended ones, latest first.
CREATE INDEX tasks_in_order ON tasks (archived, coalesce(ended_at, 9000000000000000) DESC, priority DESC, id);
CREATE INDEX tasks_by_status ON tasks (status, archived, coalesce(ended_at, 9000000000000000) DESC, priority DESC, id);
CREATE INDEX tasks_of_fleets ON tasks (fleet, status) WHERE fleet IS NOT NULL;
CREATE INDEX tasks_workflows ON tasks (id) WHERE workflow IS NOT NULL;

-- How many tasks there are of each kind, so that counting them costs the same on any board.
CREATE TABLE tallies (
    status TEXT NOT NULL,
    archived INTEGER NOT NULL,
    step INTEGER NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (status, archived, step)
);

-- Long texts lie apart, so that changing a task's state does not rewrite them.
CREATE TABLE texts (
    id BIGINT PRIMARY KEY REFERENCES tasks,
    body TEXT NOT NULL,
    reason TEXT  -- why it was sent back
);

CREATE TABLE links (
    task BIGINT NOT NULL REFERENCES tasks,
    dependency BIGINT NOT NULL REFERENCES tasks,
    state TEXT NOT NULL,  -- 'open', or how the dependency ended: a release then costs one look-up, however wide the join
    PRIMARY KEY (task, dependency),
    CHECK (task <> dependency)
);
CREATE INDEX links_by_dependency ON links (dependency, task);
CREATE INDEX links_by_state ON links (task, state, dependency);

CREATE TABLE workspaces (
    id BIGINT PRIMARY KEY REFERENCES tasks,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,  -- '' for one in the board's own folder
    repo TEXT,
    target TEXT,
    branch TEXT,
    start TEXT,
    head TEXT,
    base TEXT,
    saved TEXT,
    committed TEXT,
    landed TEXT,
    landed_as TEXT,
    source BIGINT REFERENCES workspaces,
    made INTEGER NOT NULL,
    set_up TEXT,
    copied TEXT NOT NULL,
    litter TEXT NOT NULL,
    touched TEXT NOT NULL,
    conflicts TEXT NOT NULL,
    added BIGINT NOT NULL,
    removed BIGINT NOT NULL,
    home TEXT NOT NULL,  -- here and below, a host is '' on a board that is not shared
    host TEXT,
    remote TEXT,
    pushed TEXT
);
CREATE INDEX workspaces_unsent ON workspaces (host) WHERE remote IS NOT NULL AND saved <> coalesce(pushed, '');
CREATE INDEX workspaces_landed ON workspaces (landed_as) WHERE landed_as IS NOT NULL;

CREATE TABLE runs (
    id {identity},
    task BIGINT NOT NULL REFERENCES tasks,
    profile TEXT NOT NULL,
    runner TEXT,
    tenant TEXT NOT NULL,  -- its task's, or ''
    token TEXT NOT NULL,
    slot INTEGER NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER,
    launches INTEGER NOT NULL DEFAULT 0,
    lease DOUBLE PRECISION,
    lease_until BIGINT NOT NULL,
    doubted INTEGER NOT NULL DEFAULT 0,
    stopping INTEGER NOT NULL DEFAULT 0,
    extensions INTEGER NOT NULL DEFAULT 0,
    conversation TEXT,
    activity TEXT,
    denied TEXT NOT NULL DEFAULT '[]',
    outcome TEXT,
    tree TEXT,
    tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    cost_estimated INTEGER NOT NULL DEFAULT 0,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    summary TEXT NOT NULL DEFAULT '',
    metadata TEXT NOT NULL DEFAULT '{}',
    error TEXT,
    verdict TEXT,
    report TEXT NOT NULL DEFAULT '',
    CHECK ((outcome IS NULL) = (ended_at IS NULL))
);
CREATE UNIQUE INDEX runs_one_live_per_task ON runs (task) WHERE outcome IS NULL;
CREATE INDEX runs_by_task ON runs (task, id);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_completed ON runs (profile, tenant, id) WHERE outcome = 'completed';

CREATE TABLE transcripts (
    id {identity},
    run BIGINT NOT NULL REFERENCES runs,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX transcripts_by_run ON transcripts (run, id);

CREATE TABLE questions (
    id {identity},
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    kind TEXT NOT NULL,
    subject TEXT,
    choices TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    closed_at BIGINT,
    choice TEXT,
    note TEXT,
    text TEXT NOT NULL
);
CREATE UNIQUE INDEX questions_one_open_per_task ON questions (task) WHERE closed_at IS NULL;
CREATE UNIQUE INDEX questions_one_open_per_cap ON questions (subject) WHERE closed_at IS NULL AND kind = 'cap';
CREATE INDEX questions_expiring ON questions (expires_at) WHERE closed_at IS NULL AND expires_at IS NOT NULL;
CREATE INDEX questions_by_task ON questions (task, id);

CREATE TABLE comments (
    id {identity},
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX comments_by_task ON comments (task, id);

CREATE TABLE attachments (
    id {identity},
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    name TEXT NOT NULL,
    size BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    content {bytes} NOT NULL
);
CREATE INDEX attachments_by_task ON attachments (task, id);

CREATE TABLE events (
    id {identity},
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_task ON events (task, id);

CREATE TABLE schedules (
    id {identity},
    name TEXT NOT NULL UNIQUE,
    cron TEXT NOT NULL,
    zone TEXT NOT NULL,
    next_at BIGINT,
    skipped_at BIGINT,
    request TEXT NOT NULL,
    host TEXT NOT NULL
);
CREATE INDEX schedules_by_time ON schedules (next_at);

CREATE TABLE occurrences (
    schedule BIGINT NOT NULL REFERENCES schedules,
    subject TEXT NOT NULL,
    slot BIGINT NOT NULL,
    task BIGINT NOT NULL REFERENCES tasks,
    PRIMARY KEY (schedule, subject, slot)
);
CREATE INDEX occurrences_by_task ON occurrences (schedule, task);

-- One for each endpoint of notifications, named by a digest of its address.
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    event BIGINT NOT NULL,
    error TEXT,
    host TEXT NOT NULL  -- that sends them
);

-- When each fleet last started a run. It then queues behind all that is older.
CREATE TABLE turns (
    fleet BIGINT PRIMARY KEY,
    at BIGINT NOT NULL
);

-- A profile's memory.
CREATE TABLE notes (
    id {identity},
    profile TEXT NOT NULL,
    tenant TEXT NOT NULL,  -- '' for none
    task BIGINT REFERENCES tasks,
    written_at BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_owner ON notes (profile, tenant);

-- Answers to permission questions: for always without a task; with one, for once or a refusal.
CREATE TABLE grants (
    id {identity},
    profile TEXT NOT NULL,  -- its file
    task BIGINT REFERENCES tasks,
    allowed INTEGER NOT NULL,
    wish TEXT NOT NULL
);
CREATE INDEX grants_by_owner ON grants (profile, task);

-- How much of a cap is used, and by how much people have raised it.
CREATE TABLE meters (
    subject TEXT PRIMARY KEY,
    used DOUBLE PRECISION NOT NULL DEFAULT 0,
    raised DOUBLE PRECISION NOT NULL DEFAULT 0
);

-- Runners that are out of quota.
CREATE TABLE pauses (
    runner TEXT PRIMARY KEY,
    resume_at BIGINT NOT NULL
);

-- Only on a shared board.
CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    service TEXT NOT NULL,
    has TEXT NOT NULL,
    folder TEXT NOT NULL,
    jobs INTEGER NOT NULL,
    until BIGINT NOT NULL
);
