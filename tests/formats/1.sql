PRAGMA page_size=4096;
BEGIN TRANSACTION;
DROP TABLE IF EXISTS attachments;
CREATE TABLE attachments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    name TEXT NOT NULL,
    size BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    content BLOB NOT NULL
);
INSERT INTO attachments VALUES(1,1,1,'data.txt',9,1798784285809,X'61747461636865640A');
CREATE INDEX attachments_by_task ON attachments (task, id);
DROP TABLE IF EXISTS board;
CREATE TABLE board (
    uid TEXT NOT NULL,  -- keeps this board's refs apart from another's in one repository
    format INTEGER NOT NULL,
    caps TEXT NOT NULL DEFAULT '{}'  -- the limits that a shared board's hosts have in common
);
INSERT INTO board VALUES('eebb78fe',1,'{}');
DROP TABLE IF EXISTS comments;
CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO comments VALUES(1,1,NULL,'person',1798784285329,'A comment.');
CREATE INDEX comments_by_task ON comments (task, id);
DROP TABLE IF EXISTS cursors;
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    event BIGINT NOT NULL,
    error TEXT,
    host TEXT NOT NULL  -- that sends them
);
DROP TABLE IF EXISTS events;
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task BIGINT NOT NULL REFERENCES tasks,
    run BIGINT REFERENCES runs,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO events VALUES(1,1,NULL,'created',1798784285031,'{"title":"調査する"}');
INSERT INTO events VALUES(2,1,NULL,'status',1798784285031,'{"was":"todo","status":"ready"}');
INSERT INTO events VALUES(3,2,NULL,'created',1798784285127,'{"title":"Choose"}');
INSERT INTO events VALUES(4,3,NULL,'created',1798784285250,'{"title":"Later"}');
INSERT INTO events VALUES(5,1,NULL,'commented',1798784285329,'{"comment":1,"author":"person"}');
INSERT INTO events VALUES(6,4,NULL,'created',1798784285444,'{"title":"A workflow"}');
INSERT INTO events VALUES(7,5,NULL,'created',1798784285444,'{"title":"first: A workflow"}');
INSERT INTO events VALUES(8,5,NULL,'status',1798784285444,'{"was":"todo","status":"ready"}');
INSERT INTO events VALUES(9,6,NULL,'created',1798784285444,'{"title":"second: A workflow"}');
INSERT INTO events VALUES(10,4,NULL,'status',1798784285444,'{"was":"todo","status":"ready"}');
INSERT INTO events VALUES(11,1,1,'run_started',1798784285541,'{"profile":"command"}');
INSERT INTO events VALUES(12,1,1,'status',1798784285541,'{"was":"ready","status":"running"}');
INSERT INTO events VALUES(13,5,2,'run_started',1798784285545,'{"profile":"command"}');
INSERT INTO events VALUES(14,5,2,'status',1798784285545,'{"was":"ready","status":"running"}');
INSERT INTO events VALUES(15,4,NULL,'status',1798784285545,'{"was":"ready","status":"running"}');
INSERT INTO events VALUES(16,5,2,'run_ended',1798784285664,'{"outcome":"completed"}');
INSERT INTO events VALUES(17,5,2,'status',1798784285664,'{"was":"running","status":"done"}');
INSERT INTO events VALUES(18,4,NULL,'status',1798784285664,'{"was":"running","status":"review"}');
INSERT INTO events VALUES(19,4,NULL,'asked',1798784285664,'{"question":1,"kind":"paused"}');
INSERT INTO events VALUES(20,1,1,'attached',1798784285809,'{"attachment":1,"name":"data.txt"}');
INSERT INTO events VALUES(21,1,1,'verdict',1798784285871,'{"outcome":"completed"}');
INSERT INTO events VALUES(22,1,1,'run_ended',1798784285882,'{"outcome":"completed"}');
INSERT INTO events VALUES(23,1,1,'status',1798784285882,'{"was":"running","status":"done"}');
INSERT INTO events VALUES(24,2,NULL,'status',1798784285882,'{"was":"todo","status":"ready"}');
INSERT INTO events VALUES(25,2,3,'run_started',1798784285885,'{"profile":"command"}');
INSERT INTO events VALUES(26,2,3,'status',1798784285885,'{"was":"ready","status":"running"}');
INSERT INTO events VALUES(27,2,3,'verdict',1798784286065,'{"outcome":"blocked"}');
INSERT INTO events VALUES(28,2,3,'run_ended',1798784286073,'{"outcome":"blocked"}');
INSERT INTO events VALUES(29,2,3,'status',1798784286073,'{"was":"running","status":"blocked"}');
INSERT INTO events VALUES(30,2,3,'asked',1798784286073,'{"question":2,"kind":"input"}');
CREATE INDEX events_by_task ON events (task, id);
DROP TABLE IF EXISTS frozen;
CREATE TABLE frozen (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BIGINT NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO frozen VALUES(1,913000062,'{"path":"/usr/bin:/bin","test":[],"lint":[],"setup":[],"copy":[],"env":[]}');
INSERT INTO frozen VALUES(2,266057577,'{"name":"planner","description":"Turns a goal into a plan that another agent can carry out. Only reads.","instructions":"Write the plan for the goal. An implementer will follow it without being able to ask you, and the person may read it\nfirst to decide whether you understood them.\n\nRead before you plan: the code that the goal touches, its tests, and any CLAUDE.md, AGENTS.md or CONTRIBUTING file. An\nexplorer is mapping the repository at the same time, so read only as far as your decisions need. Name no file or\nfunction that you have not seen.\n\nPlan the smallest change that meets the whole goal, in the way this codebase already does such things. Leave out\nrefactoring and features that nobody asked for. Where the goal leaves something open, choose what its author would\nmost likely want, and say so. Use `block` only when the readings lead to really different work and the code does not\ntell you which is meant.\n\nCall `complete` with the approach in one or two sentences as `summary`, and the plan as `report`:\n\n- **Outcome**: what will be true afterwards, in terms that can be checked.\n- **Steps**: numbered, each with the files that it changes and how.\n- **Tests**: the cases to add or change, failures and edges included.\n- **Assumptions and risks**: what you decided for the person, and what could break. Omit it if there are none.\n\nKeep it in proportion: a small change needs ten lines. Describe the code; do not write it.","runner":"claude","access":"read-only","allow":[],"deny":[],"web":false,"skills":[],"fallback":[],"env":[],"needs":[],"source":"/src/tasuki/builtin/agents/planner.md"}');
INSERT INTO frozen VALUES(3,1650721405,'{"name":"two","description":"","workspace":"scratch","steps":[{"name":"first","run":"true","instructions":"","must_pass":[],"fan_out":[],"after":[],"start":"auto","approve_plan":false,"show":false},{"name":"second","run":"true","instructions":"","must_pass":[],"fan_out":[],"after":["first"],"start":"manual","approve_plan":false,"show":false}],"auto":false,"on_checkout":false}');
CREATE INDEX frozen_by_digest ON frozen (digest);
DROP TABLE IF EXISTS grants;
CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    profile TEXT NOT NULL,  -- its file
    task BIGINT REFERENCES tasks,
    allowed INTEGER NOT NULL,
    wish TEXT NOT NULL
);
CREATE INDEX grants_by_owner ON grants (profile, task);
DROP TABLE IF EXISTS hosts;
CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    service TEXT NOT NULL,
    has TEXT NOT NULL,
    folder TEXT NOT NULL,
    jobs INTEGER NOT NULL,
    until BIGINT NOT NULL
);
DROP TABLE IF EXISTS links;
CREATE TABLE links (
    task BIGINT NOT NULL REFERENCES tasks,
    dependency BIGINT NOT NULL REFERENCES tasks,
    state TEXT NOT NULL,  -- 'open', or how the dependency ended: a release then costs one look-up, however wide the join
    PRIMARY KEY (task, dependency),
    CHECK (task <> dependency)
);
INSERT INTO links VALUES(2,1,'done');
INSERT INTO links VALUES(6,5,'done');
CREATE INDEX links_by_dependency ON links (dependency, task);
CREATE INDEX links_by_state ON links (task, state, dependency);
DROP TABLE IF EXISTS meters;
CREATE TABLE meters (
    subject TEXT PRIMARY KEY,
    used DOUBLE PRECISION NOT NULL DEFAULT 0,
    raised DOUBLE PRECISION NOT NULL DEFAULT 0
);
DROP TABLE IF EXISTS notes;
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    profile TEXT NOT NULL,
    tenant TEXT NOT NULL,  -- '' for none
    task BIGINT REFERENCES tasks,
    written_at BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_owner ON notes (profile, tenant);
DROP TABLE IF EXISTS occurrences;
CREATE TABLE occurrences (
    schedule BIGINT NOT NULL REFERENCES schedules,
    subject TEXT NOT NULL,
    slot BIGINT NOT NULL,
    task BIGINT NOT NULL REFERENCES tasks,
    PRIMARY KEY (schedule, subject, slot)
);
CREATE INDEX occurrences_by_task ON occurrences (schedule, task);
DROP TABLE IF EXISTS pauses;
CREATE TABLE pauses (
    runner TEXT PRIMARY KEY,
    resume_at BIGINT NOT NULL
);
DROP TABLE IF EXISTS questions;
CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO questions VALUES(1,4,NULL,'paused',NULL,'["second","changes","finish","cancel"]',1798784285664,NULL,NULL,NULL,NULL,'Paused. Next, on your word: second.');
INSERT INTO questions VALUES(2,2,3,'input',NULL,'["left"]',1798784286073,NULL,NULL,NULL,NULL,'Which?');
CREATE INDEX questions_by_task ON questions (task, id);
CREATE INDEX questions_expiring ON questions (expires_at) WHERE closed_at IS NULL AND expires_at IS NOT NULL;
CREATE UNIQUE INDEX questions_one_open_per_cap ON questions (subject) WHERE closed_at IS NULL AND kind = 'cap';
CREATE UNIQUE INDEX questions_one_open_per_task ON questions (task) WHERE closed_at IS NULL;
DROP TABLE IF EXISTS runs;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO runs VALUES(1,1,'command','command','acme','0c6cf0e4a151f625e3e905cac178557a4e8abeb0',0,'host',16380,1,NULL,1798784345651,0,0,0,NULL,'exit status 0','[]','completed',NULL,0,NULL,0,1798784285541,1798784285882,'Found 3.','{"n":3}',NULL,NULL,'# Report');
INSERT INTO runs VALUES(2,5,'command','command','','368e98379533f4f9709c90b64048a4c13b44fc37',1,'host',16381,1,NULL,1798784345650,0,0,0,NULL,NULL,'[]','completed',NULL,0,NULL,0,1798784285545,1798784285664,'','{}',NULL,NULL,'');
INSERT INTO runs VALUES(3,2,'command','command','','d48c60a48b9dcd66b1b40ece8122cafc183ebd24',0,'host',16408,1,NULL,1798784345991,0,0,0,NULL,'/tasuki/boards/default/work/2: a folder of this task''s own.','[]','blocked',NULL,0,NULL,0,1798784285885,1798784286073,'Which?','{}',NULL,NULL,'');
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_by_task ON runs (task, id);
CREATE INDEX runs_completed ON runs (profile, tenant, id) WHERE outcome = 'completed';
CREATE UNIQUE INDEX runs_one_live_per_task ON runs (task) WHERE outcome IS NULL;
DROP TABLE IF EXISTS schedules;
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    cron TEXT NOT NULL,
    zone TEXT NOT NULL,
    next_at BIGINT,
    skipped_at BIGINT,
    request TEXT NOT NULL,
    host TEXT NOT NULL
);
CREATE INDEX schedules_by_time ON schedules (next_at);
DROP TABLE IF EXISTS tallies;
CREATE TABLE tallies (
    status TEXT NOT NULL,
    archived INTEGER NOT NULL,
    step INTEGER NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (status, archived, step)
);
INSERT INTO tallies VALUES('ready',0,0,0);
INSERT INTO tallies VALUES('todo',0,0,1);
INSERT INTO tallies VALUES('todo',0,1,1);
INSERT INTO tallies VALUES('ready',0,1,0);
INSERT INTO tallies VALUES('running',0,0,0);
INSERT INTO tallies VALUES('running',0,1,0);
INSERT INTO tallies VALUES('done',0,1,1);
INSERT INTO tallies VALUES('review',0,0,1);
INSERT INTO tallies VALUES('done',0,0,1);
INSERT INTO tallies VALUES('blocked',0,0,1);
DROP TABLE IF EXISTS tasks;
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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
INSERT INTO tasks VALUES(1,'調査する','done',NULL,'command','command/',0,'acme','survey',NULL,1,NULL,0,NULL,0,'{"command":"echo working; echo attached > data.txt; tasuki attach 1 data.txt\n        tasuki complete --summary ''Found 3.'' --metadata ''{\"n\": 3}'' --report ''# Report''","checks":["true"],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false}',1,1,NULL,NULL,0,NULL,NULL,0,1798784285031,1798784285882);
INSERT INTO tasks VALUES(2,'Choose','blocked',NULL,'command','command/',0,NULL,NULL,NULL,2,NULL,0,NULL,0,'{"command":"cat; grep Answer: $TASUKI_BRIEFING || tasuki block Which? --choice left","checks":[],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false}',2,1,NULL,NULL,0,NULL,NULL,0,1798784285127,NULL);
INSERT INTO tasks VALUES(3,'Later','todo','planner','claude','claude/planner',0,NULL,NULL,NULL,3,NULL,0,NULL,0,'{"checks":[],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false}',3,1,2,NULL,0,4070908800000,4070908800000,0,1798784285250,NULL);
INSERT INTO tasks VALUES(4,'A workflow','review',NULL,NULL,NULL,0,NULL,NULL,NULL,4,NULL,0,NULL,0,'{"checks":[],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false}',4,1,NULL,3,0,NULL,NULL,0,1798784285444,NULL);
INSERT INTO tasks VALUES(5,'first: A workflow','done',NULL,'command','command/',0,NULL,NULL,4,4,NULL,0,'first',0,'{"command":"true","checks":[],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false,"ask_after":300}',4,1,NULL,NULL,0,NULL,NULL,0,1798784285444,1798784285664);
INSERT INTO tasks VALUES(6,'second: A workflow','todo',NULL,'command','command/',0,NULL,NULL,4,4,NULL,0,'second',1,'{"command":"true","checks":[],"skills":[],"needs":[],"reply":false,"reads":[],"fan_out":[],"mends":false,"report_back":false,"reports":false,"ask_after":300}',4,1,NULL,NULL,0,NULL,NULL,0,1798784285444,NULL);
CREATE INDEX tasks_backing_off ON tasks (wake_at) WHERE wake_at IS NOT NULL AND failures > 0;
CREATE UNIQUE INDEX tasks_by_key ON tasks (key, coalesce(tenant, '')) WHERE key IS NOT NULL;
CREATE INDEX tasks_by_parent ON tasks (part_of, id) WHERE part_of IS NOT NULL;
CREATE INDEX tasks_by_status ON tasks (status, archived, coalesce(ended_at, 9000000000000000) DESC, priority DESC, id);
CREATE INDEX tasks_in_order ON tasks (archived, coalesce(ended_at, 9000000000000000) DESC, priority DESC, id);
CREATE INDEX tasks_of_fleets ON tasks (fleet, status) WHERE fleet IS NOT NULL;
CREATE INDEX tasks_ready ON tasks (status, lane, priority DESC, id) WHERE status = 'ready';
CREATE INDEX tasks_sleeping ON tasks (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX tasks_workflows ON tasks (id) WHERE workflow IS NOT NULL;
DROP TABLE IF EXISTS texts;
CREATE TABLE texts (
    id BIGINT PRIMARY KEY REFERENCES tasks,
    body TEXT NOT NULL,
    reason TEXT  -- why it was sent back
);
INSERT INTO texts VALUES(1,'本文',NULL);
INSERT INTO texts VALUES(2,'',NULL);
INSERT INTO texts VALUES(3,'',NULL);
INSERT INTO texts VALUES(4,'',NULL);
INSERT INTO texts VALUES(5,'',NULL);
INSERT INTO texts VALUES(6,'',NULL);
DROP TABLE IF EXISTS transcripts;
CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run BIGINT NOT NULL REFERENCES runs,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);
INSERT INTO transcripts VALUES(1,1,1798784285873,'output','working
Attached data.txt to #1.');
INSERT INTO transcripts VALUES(2,1,1798784285881,'tool','true');
INSERT INTO transcripts VALUES(3,1,1798784285881,'tasuki','exit status 0');
INSERT INTO transcripts VALUES(4,3,1798784286067,'output','# Task #2: Choose
## Handoff from #1 (調査する), by command: completed
Found 3.
Metadata: {"n": 3}
# Report
## Attachments
- /tasuki/boards/default/runs/3/given/1/data.txt (9 bytes)
## Workspace
/tasuki/boards/default/work/2: a folder of this task''s own.');
CREATE INDEX transcripts_by_run ON transcripts (run, id);
DROP TABLE IF EXISTS turns;
CREATE TABLE turns (
    fleet BIGINT PRIMARY KEY,
    at BIGINT NOT NULL
);
DROP TABLE IF EXISTS variables;
CREATE TABLE variables (name TEXT PRIMARY KEY);
DROP TABLE IF EXISTS workspaces;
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
INSERT INTO workspaces VALUES(1,'scratch','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'[]','{}','[]','[]',0,0,'','',NULL,NULL);
INSERT INTO workspaces VALUES(2,'scratch','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'[]','{}','[]','[]',0,0,'','',NULL,NULL);
INSERT INTO workspaces VALUES(3,'scratch','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'[]','{}','[]','[]',0,0,'',NULL,NULL,NULL);
INSERT INTO workspaces VALUES(4,'scratch','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,'[]','{}','[]','[]',0,0,'','',NULL,NULL);
CREATE INDEX workspaces_landed ON workspaces (landed_as) WHERE landed_as IS NOT NULL;
CREATE INDEX workspaces_unsent ON workspaces (host) WHERE remote IS NOT NULL AND saved <> coalesce(pushed, '');
DELETE FROM main.sqlite_sequence WHERE name='attachments';
INSERT INTO main.sqlite_sequence VALUES ('attachments', 1);
DELETE FROM main.sqlite_sequence WHERE name='comments';
INSERT INTO main.sqlite_sequence VALUES ('comments', 1);
DELETE FROM main.sqlite_sequence WHERE name='events';
INSERT INTO main.sqlite_sequence VALUES ('events', 30);
DELETE FROM main.sqlite_sequence WHERE name='frozen';
INSERT INTO main.sqlite_sequence VALUES ('frozen', 3);
DELETE FROM main.sqlite_sequence WHERE name='questions';
INSERT INTO main.sqlite_sequence VALUES ('questions', 2);
DELETE FROM main.sqlite_sequence WHERE name='runs';
INSERT INTO main.sqlite_sequence VALUES ('runs', 3);
DELETE FROM main.sqlite_sequence WHERE name='tasks';
INSERT INTO main.sqlite_sequence VALUES ('tasks', 6);
DELETE FROM main.sqlite_sequence WHERE name='transcripts';
INSERT INTO main.sqlite_sequence VALUES ('transcripts', 4);
COMMIT TRANSACTION;
