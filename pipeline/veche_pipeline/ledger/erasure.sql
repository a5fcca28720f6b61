-- name: lock_for_erasure
-- The second lock keeps nobody out. It only shows that an erasure is under way.
SELECT pg_advisory_xact_lock(erasure_lock($1)), pg_advisory_xact_lock_shared('tombstones'::regclass::integer, 0)

-- name: is_any_erasing
SELECT EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE datname = current_database() AND (locktype, classid, objid, objsubid) = ('advisory', 'tombstones'::regclass, 0, 2)
)

-- name: erase_tasks
SELECT count(erase_task($1, id)) FROM unnest($2::text[]) AS id

-- name: tasks_that_used
SELECT id FROM tasks WHERE tenant = $1 AND memory_ids && $2 ORDER BY accepted_at, id
