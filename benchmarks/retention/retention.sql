-- name: sizes
SELECT relname AS name, pg_total_relation_size(relid) AS size FROM pg_stat_user_tables WHERE relname NOT LIKE 'real\_%'

-- name: take_over
-- The benchmark vacuums by itself, so as to count that work too.
ALTER TABLE tasks ENABLE TRIGGER USER, SET (autovacuum_enabled = false, toast.autovacuum_enabled = false);
ALTER TABLE search_entries SET (autovacuum_enabled = false);

-- name: escalate
-- One task in $1 becomes an open escalation, which retention keeps.
UPDATE tasks SET status = 3 WHERE substr(id, 2)::int % $1 = 0

-- name: advance_revision
UPDATE memory_tenants SET revision = greatest(revision, (SELECT max(revision) FROM memories))

-- name: left
SELECT (SELECT count(*) FROM tasks), (SELECT count(*) FROM search_entries), (SELECT count(*) FROM unindexed_tasks)
