-- name: create_key
INSERT INTO api_keys (id, digest, name, tenant, user_id, rights, highest_source, clearance, may_assert_facts,
                      created_at, expires_at, projects, sessions, teams)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)

-- name: find_key
SELECT * FROM api_keys WHERE digest = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)

-- name: list_keys
SELECT * FROM api_keys WHERE $1::text IS NULL OR tenant = $1 ORDER BY tenant, created_at, id

-- name: revoke_key
UPDATE api_keys SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1 RETURNING *

-- name: voucher_secret
SELECT secret FROM voucher_secret

-- name: own_sessions
SELECT session FROM tasks WHERE tenant = $1 AND session = ANY($2) AND session <> ''
GROUP BY session HAVING bool_and(user_id = $3)

-- name: scope_in_use
SELECT scope FROM memories WHERE scope = ANY($1) AND NOT task_episode AND body IS NOT NULL LIMIT 1

-- name: latest_tenant
SELECT coalesce(
    (SELECT tenant FROM tasks ORDER BY accepted_at DESC LIMIT 1),
    (SELECT tenant FROM memory_tenants ORDER BY revision DESC LIMIT 1)
)

-- name: task_state
-- No row when the task is not known. The ledger's word stands over the queue's.
SELECT user_id, digest, ended_at IS NOT NULL AS ended, false AS queued, NULL::smallint AS rejection, team
FROM tasks WHERE tenant = $1 AND id = $2
UNION ALL
SELECT '', digest, false, true, rejection, NULL FROM queued_tasks WHERE tenant = $1 AND id = $2
ORDER BY queued LIMIT 1

-- name: gave_up_case
-- Whether a follower has ended without deciding: failed, cancelled or erased.
SELECT EXISTS (SELECT FROM tasks WHERE tenant = $1 AND id = $2 AND status IN (4, 6, 7))

-- name: task_steps
SELECT role, round, part, attempt, started_at, finished_at FROM steps
WHERE tenant = $1 AND task_id = $2 ORDER BY started_at, part

-- name: served_prefix
SELECT prefix FROM deployment

-- name: make_due
-- Not those that wait. One could start while the sweeper looks at it, and would be put off to the end of its wait.
UPDATE tasks SET due_at = $1 WHERE due_at > $1 AND (opening <> '' OR ended_at IS NOT NULL)

-- name: enqueue
-- Returns no row when other content waits under this id.
INSERT INTO queued_tasks AS queued (tenant, id, digest, queued_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (tenant, id) DO UPDATE SET digest = $3, queued_at = $4, rejection = NULL
WHERE queued.digest = $3 OR queued.rejection IS NOT NULL
RETURNING true

-- name: dequeue
DELETE FROM queued_tasks WHERE tenant = $1 AND id = $2 AND digest = $3

-- name: note_rejection
UPDATE queued_tasks SET rejection = $4 WHERE tenant = $1 AND id = $2 AND digest = $3

-- name: prune_queue
DELETE FROM queued_tasks AS queued
WHERE queued_at < $1 OR EXISTS (
    SELECT FROM tasks WHERE tenant = queued.tenant AND id = queued.id AND (opening <> '' OR ended_at IS NOT NULL)
)

-- name: memory_page
SELECT revision, body FROM memories
WHERE tenant = $1 AND ($2::text IS NULL OR user_id = $2) AND ($3 = 0 OR status = $3) AND revision < $4
  AND NOT task_episode AND body IS NOT NULL
ORDER BY revision DESC LIMIT $5

-- name: review_page
SELECT revision, body FROM memories
WHERE tenant = $1 AND ($2::text IS NULL OR user_id = $2) AND revision > $3 AND (status = 2 OR flagged)
ORDER BY revision LIMIT $4

-- name: after_task
SELECT followed_by, correct, given_at, feedback.actor
FROM tasks LEFT JOIN feedback ON (feedback.tenant, task_id) = (tasks.tenant, id)
WHERE tasks.tenant = $1 AND id = $2

-- name: latest_memories
SELECT id FROM memories WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])) AND NOT task_episode
ORDER BY revision DESC LIMIT $3

-- name: latest_tasks
-- In the fields of a TaskSummary.
SELECT id AS task_id, user_id AS "user", team, status, accepted_at, ended_at FROM tasks
WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])) AND ($3 = '' OR user_id = $3)
  AND ($4 = '{}'::text[] OR team = ANY($4))
ORDER BY accepted_at DESC LIMIT $5
