-- name: find
SELECT fingerprint, event FROM memory_commands WHERE tenant = $1 AND id = $2;

-- name: find_all
SELECT id, event FROM memory_commands WHERE tenant = $1 AND id = ANY($2);

-- name: store
INSERT INTO memory_commands (tenant, id, fingerprint, event, wordless, complete, seen_at)
VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: queue_again
-- Under a new number, since a worker may be about to mark the old one as published.
UPDATE memory_commands SET number = DEFAULT, published = false, seen_at = $3 WHERE tenant = $1 AND id = $2;

-- name: complete
UPDATE memory_commands SET event = $3, complete = true WHERE tenant = $1 AND id = $2;

-- name: prune
-- Feedback on a task can be repeated for as long as the task is stored, and its command is younger than the task.
-- No other command waits for the oldest task, which may be an escalation that stays open for good.
WITH old AS (
    DELETE FROM memory_commands WHERE (tenant, id) IN (
        SELECT tenant, id FROM memory_commands
        WHERE seen_at < $1 AND (id NOT LIKE 'task-%' OR seen_at < (SELECT coalesce(min(accepted_at), $1) FROM tasks))
        ORDER BY seen_at LIMIT $2 FOR UPDATE SKIP LOCKED
    )
    RETURNING true
)
SELECT count(*) FROM old;
