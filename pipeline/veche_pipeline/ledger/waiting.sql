-- name: blocker
SELECT reason
FROM blocker($1, 9223372036854775807, session_line($1, $2, $3, $4), $4, $5, $6, true, $7)

-- name: add
WITH accepted AS (
    SELECT * FROM accept_task(unless_erasing($1), $2, $3, $4, $5, $6, $7, '', '{}', '{}', 0, $8, $9, '', NULL, NULL, $10, $11, $12)
), queued AS (
    INSERT INTO waiting_tasks (tenant, id, need, weight, line, commands, follows, patient_until, blocked_by)
    SELECT $1, $2, $13, $14, session_line($1, $4, $5, $6), $15, $16, $17, $18 FROM accepted WHERE is_new
    -- The place of a task that was rejected under this id.
    ON CONFLICT (id, tenant) DO UPDATE
    SET number = DEFAULT, leased_until = DEFAULT, need = $13, weight = $14, line = excluded.line, commands = $15,
        follows = $16, patient_until = $17, blocked_by = $18
)
SELECT is_new, (stored).* FROM accepted

-- name: unblock
WITH heads AS (
    SELECT * FROM waiting_tasks
    WHERE blocked_by IS NOT NULL
      AND (line IS NULL OR number IN (SELECT min(number) FROM waiting_tasks WHERE line IS NOT NULL GROUP BY line))
), changed AS (
    SELECT number, reason FROM heads AS w, blocker(
        tenant, number, line, (SELECT session FROM tasks WHERE tenant = w.tenant AND id = w.id), commands, follows,
        patient_until > $1, $1
    )
    WHERE reason IS DISTINCT FROM blocked_by
), free AS (
    SELECT number, reason FROM waiting_tasks JOIN changed USING (number) WHERE blocked_by IS NOT NULL
    FOR NO KEY UPDATE OF waiting_tasks SKIP LOCKED
)
UPDATE waiting_tasks SET blocked_by = reason FROM free WHERE waiting_tasks.number = free.number

-- name: loads
-- It skips from queue to queue and reads only the front of each, so a long backlog makes it no slower.
WITH RECURSIVE queues AS (
    (SELECT tenant, need FROM waiting_tasks WHERE blocked_by IS NULL ORDER BY tenant, need LIMIT 1)
    UNION ALL
    SELECT next.* FROM queues, LATERAL (
        SELECT tenant, need FROM waiting_tasks
        WHERE blocked_by IS NULL AND (tenant, need) > (queues.tenant, queues.need) ORDER BY tenant, need LIMIT 1
    ) AS next
)
SELECT tenant, need, sum(running)::bigint AS running, sum(ready)::bigint AS ready, sum(blocked)::bigint AS blocked,
       coalesce(min(first), 0) AS first
FROM (
    SELECT tenant, CASE WHEN needs_model THEN 'model' ELSE 'roles' END AS need,
           sum(1 + octet_length(brief) / $1::integer) AS running, 0 AS ready, 0 AS blocked, NULL::bigint AS first
    FROM tasks WHERE due_at IS NOT NULL AND opening <> '' AND ended_at IS NULL GROUP BY 1, 2
    UNION ALL
    SELECT tenant, need, coalesce(sum(weight) FILTER (WHERE leased_until > now()), 0),
           count(*) FILTER (WHERE leased_until <= now()), 0, min(number)
    FROM queues, LATERAL (
        SELECT number, weight, leased_until FROM waiting_tasks
        WHERE tenant = queues.tenant AND need = queues.need AND blocked_by IS NULL ORDER BY number LIMIT 1024
    ) AS front
    GROUP BY 1, 2
    UNION ALL
    SELECT tenant, need, 0, 0, count(*), NULL FROM waiting_tasks WHERE blocked_by IS NOT NULL GROUP BY 1, 2
) AS all_kinds
GROUP BY 1, 2

-- name: take
WITH oldest AS (
    SELECT number, weight FROM waiting_tasks
    WHERE tenant = $1 AND need = $2 AND blocked_by IS NULL AND leased_until <= now()
    ORDER BY number LIMIT $3::integer FOR NO KEY UPDATE SKIP LOCKED
), taken AS (
    UPDATE waiting_tasks SET leased_until = now() + make_interval(secs => $4)
    WHERE number = ANY(ARRAY(
        SELECT number FROM (SELECT number, sum(weight) OVER (ORDER BY number) - weight AS before FROM oldest) AS summed
        WHERE before < $3
    ))
    RETURNING number, weight, tenant, id
)
SELECT number, weight, tasks.* FROM taken LEFT JOIN tasks USING (tenant, id) ORDER BY number

-- name: move
UPDATE waiting_tasks SET need = $2, leased_until = DEFAULT WHERE number = $1

-- name: free_id
UPDATE tasks SET digest = NULL WHERE tenant = $1 AND id = $2 AND gives_way(tasks, $3) RETURNING true

-- name: forget_rejected
-- A caller of the API hears of it from the record of what the API sent.
WITH noted AS (UPDATE queued_tasks SET rejection = $4 WHERE tenant = $1 AND id = $2 AND digest = $3)
DELETE FROM tasks WHERE tenant = $1 AND id = $2 AND digest IS NULL AND gives_way(tasks, '')

-- name: remove
WITH gone AS (DELETE FROM waiting_tasks WHERE number = $1) SELECT true

-- name: place
SELECT need, blocked_by FROM waiting_tasks WHERE tenant = $1 AND id = $2

-- name: counts
SELECT tenant, need, blocked_by, count(*) AS tasks FROM waiting_tasks GROUP BY 1, 2, 3
