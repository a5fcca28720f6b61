-- name: finalize_intake
UPDATE tasks
SET result = $3, status = $4, memory_ids = ARRAY(SELECT DISTINCT unnest(memory_ids || $5::text[])), ended_at = $6,
    opening = $7, brief = $8, due_at = NULL
WHERE tenant = $1 AND id = $2

-- name: finalize_step
WITH step AS (
    UPDATE steps SET outcome = $7, ended_task = true, finished_at = now()
    WHERE (tenant, task_id, role, round, part) = ($1, $2, $9, $10, $11)
)
UPDATE tasks
SET result = $3, status = $4, memory_ids = ARRAY(SELECT DISTINCT unnest(memory_ids || $5::text[])), ended_at = $6,
    due_at = CASE WHEN NOT $8 THEN due_at END
WHERE tenant = $1 AND id = $2
