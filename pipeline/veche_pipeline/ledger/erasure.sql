-- name: lock_for_erasure
SELECT pg_advisory_xact_lock(erasure_lock($1)), pg_advisory_xact_lock_shared(hashtextextended('any erasure', 0))

-- name: is_any_erasing
SELECT NOT pg_try_advisory_xact_lock(hashtextextended('any erasure', 0))

-- name: erase_tasks
SELECT count(erase_task($1, id)) FROM unnest($2::text[]) AS id

-- name: tasks_that_used
SELECT id FROM tasks WHERE tenant = $1 AND memory_ids && $2 ORDER BY accepted_at, id
