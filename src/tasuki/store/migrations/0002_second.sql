-- The git tree of a workspace's saved files. A check's result is current only if it was taken on this tree.
ALTER TABLE workspaces ADD COLUMN tree TEXT;
-- Files that are saved and committed although git ignores them.
ALTER TABLE workspaces ADD COLUMN included TEXT NOT NULL DEFAULT '[]';
-- The saved commit that was left when clean-up last dropped the earlier saves.
ALTER TABLE workspaces ADD COLUMN compacted TEXT;
CREATE INDEX workspaces_to_compact ON workspaces (id) WHERE saved <> coalesce(compacted, '');

-- A note belongs to one repository or `dir:` folder, or with '' to the tasks that have neither.
ALTER TABLE notes ADD COLUMN repo TEXT NOT NULL DEFAULT '';
ALTER TABLE notes ADD COLUMN shared INTEGER NOT NULL DEFAULT 1;
-- The events name the task that wrote a note, also after a person has corrected the note.
UPDATE notes SET shared = 0, repo = coalesce(workspaces.repo, workspaces.path)
FROM (SELECT data, max(id) AS id FROM events WHERE kind = 'remembered' GROUP BY data) AS latest
JOIN events ON events.id = latest.id
JOIN tasks ON tasks.id = events.task
JOIN workspaces ON workspaces.id = tasks.workspace
WHERE latest.data = '{"note":' || notes.id || '}';
UPDATE notes SET shared = 0, repo = coalesce(workspaces.repo, workspaces.path)
FROM tasks JOIN workspaces ON workspaces.id = tasks.workspace
WHERE tasks.id = notes.task;
