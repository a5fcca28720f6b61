-- name: accept_task
SELECT is_new, (stored).* FROM accept_task(
    CASE WHEN $22 THEN unless_outdated($1, $9, $10, $11) ELSE unless_erasing($1) END,
    $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21
)

-- name: accept_new_tasks
SELECT accept_new_tasks($1, $2)

-- name: find_task
SELECT * FROM tasks WHERE tenant = $1 AND id = $2

-- name: find_result
SELECT tenant, id, erased, result, due_at IS NOT NULL AND NOT unpublished AS writing_back
FROM (VALUES (true)) AS always_a_row LEFT JOIN tasks ON tenant = $1 AND id = $2

-- name: outcomes
SELECT opening || outcomes_of(tenant, id) FROM tasks WHERE tenant = $1 AND id = $2

-- name: end_task
UPDATE tasks SET result = $3, status = $4, ended_at = $5, unpublished = true, due_at = $5
WHERE tenant = (SELECT unless_erasing($1)) AND id = $2 AND ended_at IS NULL
RETURNING true

-- name: end_unseen_task
INSERT INTO tasks (tenant, id, user_id, project, session, reply_topic, memory_ids, opening, result, status,
                   accepted_at, ended_at)
VALUES (unless_erasing($1), $2, '', '', '', '', '{}', '', $3, $4, $5, $5)
ON CONFLICT DO NOTHING
RETURNING true

-- name: earlier_turns
SELECT id, brief, result, memory_ids FROM tasks
WHERE tenant = $1 AND session = $2 AND session <> '' AND user_id = $3 AND project = $4 AND result IS NOT NULL
ORDER BY accepted_at DESC
LIMIT $5

-- name: count_open
SELECT count(*) FROM tasks WHERE due_at IS NOT NULL AND opening <> '' AND ended_at IS NULL

-- name: traced_steps
SELECT s.*, j.keys, j.values
FROM steps s, LATERAL (
    SELECT array_agg(key) AS keys, array_agg(value) AS values FROM journal
    WHERE (tenant, task_id, role, round, part) = (s.tenant, s.task_id, s.role, s.round, s.part)
) j
WHERE tenant = $1 AND task_id = $2
ORDER BY step_order(role, round, part)

-- name: lease_step
SELECT * FROM lease_step(unless_erasing($1), $2, $3, $4, $5, $6, $7, $8)

-- name: renew_lease
-- Zero seconds give the lease up.
WITH renewed AS (
    UPDATE steps
    SET lease_until = CASE WHEN $7::float8 = 0 THEN '-infinity' ELSE clock_timestamp() + make_interval(secs => $7) END
    WHERE (tenant, task_id, role, round, part) = ($1, $2, $3, $4, $5) AND lease = $6
      AND EXISTS (SELECT FROM tasks WHERE tenant = $1 AND id = $2 AND may_run($3, erased, ended_at))
    RETURNING true
)
SELECT EXISTS (SELECT FROM renewed) AS held

-- name: save_step
WITH saved AS (
    SELECT * FROM save_step(unless_erasing($1), $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
), counted AS (
    INSERT INTO usage_entries (tenant, day, team, model_calls, input_tokens, output_tokens, cost)
    SELECT $1, (coalesce($15, now()) AT TIME ZONE 'UTC')::date, $16, $17, $18, $19, $20
    FROM saved WHERE stored AND $17::bigint > 0
)
SELECT * FROM saved

-- name: count_unfinished
-- For a step whose task has ended. Its last holder gives the lease up here, so that it counts once.
WITH given_up AS (
    UPDATE steps SET lease = 0
    WHERE (tenant, task_id, role, round, part) = ($1, $2, $3, $4, $5) AND lease = $6 AND outcome IS NULL
      AND NOT EXISTS (SELECT FROM tasks WHERE tenant = $1 AND id = $2 AND may_run($3, erased, ended_at))
    RETURNING true
)
INSERT INTO usage_entries (tenant, day, team, model_calls, input_tokens, output_tokens, cost)
SELECT $1, (now() AT TIME ZONE 'UTC')::date, $7, $8, $9, $10, $11 FROM given_up

-- name: stored_step
SELECT outcome, ended_task, t.tenant, id, reply_topic, digest, erased, CASE WHEN ended_task THEN result END AS result,
       CASE WHEN ended_task THEN brief END AS brief, finished_steps($1, $2) AS finished
FROM (VALUES (true)) AS always_a_row
LEFT JOIN tasks t ON t.tenant = $1 AND id = $2
LEFT JOIN steps s ON (s.tenant, task_id, role, round, part) = ($1, $2, $3, $4, $5)

-- name: writeback_outcome
SELECT outcome FROM steps JOIN tasks t ON (t.tenant, t.id) = (steps.tenant, task_id)
WHERE t.tenant = $1 AND task_id = $2 AND role = 'writeback' AND NOT erased

-- name: reopen_writeback
DELETE FROM steps WHERE tenant = $1 AND task_id = $2 AND role = 'writeback' AND outcome = $3

-- name: take_due
UPDATE tasks SET due_at = $2
WHERE (tenant, id) IN (
    SELECT tenant, id FROM tasks WHERE due_at <= $1 ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING *

-- name: look_again_at
UPDATE tasks SET due_at = $3
WHERE tenant = (SELECT unless_erasing($1)) AND id = $2 AND due_at IS NOT NULL AND NOT unpublished

-- name: mark_published
UPDATE tasks SET unpublished = false, due_at = NULL WHERE tenant = (SELECT unless_erasing($1)) AND id = $2 AND unpublished

-- name: prune
-- Written without joins on `tasks`, for which the planner would read the whole table in every batch.
WITH old AS (
    DELETE FROM tasks
    WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM tasks AS task
        -- A task that has been due for so long was interrupted in a store that no sweeper looks after.
        WHERE accepted_at < $1 AND coalesce(due_at, ended_at) < $1
          AND CASE WHEN followed_by IS NULL THEN status IS DISTINCT FROM 3 ELSE coalesce((
              SELECT coalesce(ended_at < $1, false) FROM tasks WHERE tenant = task.tenant AND id = task.followed_by
          ), true) END
        ORDER BY accepted_at LIMIT $2 FOR UPDATE SKIP LOCKED
    ))
    RETURNING tenant, id
), their_steps AS (
    DELETE FROM steps WHERE (tenant, task_id) IN (SELECT * FROM old)
), their_journal AS (
    DELETE FROM journal WHERE (tenant, task_id) IN (SELECT * FROM old)
)
SELECT count(*) FROM old

-- name: claim_database
INSERT INTO deployment (prefix) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET prefix = deployment.prefix
RETURNING prefix

-- name: replace_brief
UPDATE tasks SET brief = $3 WHERE tenant = $1 AND id = $2 AND ended_at IS NULL
