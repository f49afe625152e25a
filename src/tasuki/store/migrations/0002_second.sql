-- The git tree of a workspace's saved files. A check's result is current only if it was taken on this tree.
ALTER TABLE workspaces ADD COLUMN tree TEXT;
-- Files that are saved and committed although git ignores them.
ALTER TABLE workspaces ADD COLUMN included TEXT NOT NULL DEFAULT '[]';
-- The saved commit that was left when clean-up last dropped the earlier saves.
ALTER TABLE workspaces ADD COLUMN compacted TEXT;
CREATE INDEX workspaces_to_compact ON workspaces (id) WHERE saved <> coalesce(compacted, '');
