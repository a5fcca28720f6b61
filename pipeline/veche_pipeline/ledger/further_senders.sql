-- name: add
-- The lock orders it before or after the task's start, rejection or erasure.
WITH waiting AS (
    SELECT FROM tasks
    WHERE tenant = (SELECT unless_erasing($1)) AND id = $2 AND digest = $3 AND gives_way(tasks, $3) FOR SHARE
), added AS (
    INSERT INTO further_senders (tenant, id, digest, reply_topic, address) SELECT $1, $2, $3, $4, $5 FROM waiting
    ON CONFLICT DO NOTHING
)
SELECT EXISTS (SELECT FROM waiting)

-- name: of_task
SELECT * FROM further_senders WHERE tenant = $1 AND id = $2 AND digest = $3 ORDER BY number

-- name: take_due
UPDATE further_senders SET leased_until = $2
WHERE number = ANY(ARRAY(
    SELECT number FROM further_senders AS sender
    WHERE leased_until <= $1
      AND coalesce((SELECT ended_at IS NOT NULL FROM tasks WHERE tenant = sender.tenant AND id = sender.id), true)
    LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
))
RETURNING *

-- name: remove
DELETE FROM further_senders WHERE number = ANY($1::bigint[])
