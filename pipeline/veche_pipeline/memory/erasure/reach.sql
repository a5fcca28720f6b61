-- name: memories_of
SELECT id, standing AND vector IS NULL AS is_only_for_rules FROM memories
WHERE tenant = $1 AND id IS NOT NULL AND ($2::text IS NULL OR user_id = $2);

-- name: tasks_of
SELECT id FROM tasks WHERE tenant = $1 AND NOT erased AND ($2::text IS NULL OR user_id = $2);

-- name: readers_and_authors
-- The task that wrote a memory holds its text too. The later turns of its session count as readers.
SELECT id FROM tasks WHERE tenant = $1 AND NOT erased AND memory_ids && $2::text[]
UNION
SELECT id FROM tasks
WHERE tenant = $1 AND NOT erased
  AND id IN (SELECT task_id FROM memories WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])));

-- name: relatives
-- What derives from these memories, their later versions, and what these tasks wrote.
-- What a decision left lists its sources among its parents, so it does not go merely because its task does.
SELECT id FROM memories, unnest(parents) AS parent
WHERE tenant = $1 AND parents IS NOT NULL AND parent IN (SELECT unnest($2::text[]))
UNION
SELECT id FROM memories WHERE tenant = $1 AND task_id IN (SELECT unnest($3::text[]))
  AND NOT (standing AND vector IS NULL);
