-- name: start
INSERT INTO shadows (team, version, actor, model_calls) VALUES ($1, $2, $3, $4)
ON CONFLICT (team) DO UPDATE SET id = DEFAULT, version = $2, actor = $3, model_calls = $4, started_at = now()

-- name: discard
DELETE FROM shadows WHERE team = $1 RETURNING version

-- name: promote
WITH ended AS (DELETE FROM shadows WHERE team = $1 RETURNING version)
SELECT version, activate_team($1, version, 'command', $2) FROM ended

-- name: prune
WITH gone AS (
    DELETE FROM shadow_runs WHERE (tenant, task_id) IN (
        SELECT tenant, task_id FROM shadow_runs WHERE shadow NOT IN (SELECT id FROM shadows)
        LIMIT $1 FOR UPDATE SKIP LOCKED
    )
    RETURNING true
)
SELECT count(*) FROM gone

-- name: summaries
SELECT team, version, name AS folder, actor, started_at, model_calls, counts.*
FROM shadows JOIN team_versions USING (version) LEFT JOIN LATERAL (
    SELECT outcome, reason, count(*) AS tasks FROM shadow_runs AS run
    WHERE shadow = shadows.id AND ($1::text IS NULL OR tenant = $1)
      AND ($2::text IS NULL OR (SELECT user_id FROM tasks WHERE tenant = run.tenant AND id = task_id) = $2)
    GROUP BY outcome, reason
) AS counts ON true

-- name: differences
SELECT run.number, run.tenant, task_id, compared_at, changes, tasks.result AS live, run.result AS shadow
FROM shadow_runs AS run JOIN tasks ON (tasks.tenant, tasks.id) = (run.tenant, task_id)
WHERE run.shadow = (SELECT id FROM shadows WHERE team = $1) AND outcome = 'different' AND run.number < $4
  AND ($2::text IS NULL OR run.tenant = $2) AND ($3::text IS NULL OR user_id = $3)
ORDER BY run.number DESC LIMIT $5

-- name: take
-- A shadow that may call the model gives one task at a time, so that its lease outlasts the calls.
WITH oldest AS (
    SELECT run.tenant, task_id, run.number, team, version, model_calls
    FROM shadow_runs AS run JOIN shadows ON shadows.id = shadow
    WHERE outcome = 'waiting' AND lease_until < now()
      AND (SELECT result IS NOT NULL FROM tasks WHERE tenant = run.tenant AND id = task_id)
    ORDER BY run.number LIMIT CASE WHEN EXISTS (SELECT FROM shadows WHERE model_calls) THEN 1 ELSE $1::integer END
    FOR NO KEY UPDATE OF run SKIP LOCKED
), taken AS (
    UPDATE shadow_runs AS run SET attempt = attempt + 1, lease_until = now() + make_interval(secs => $2)
    FROM oldest WHERE (run.tenant, run.task_id) = (oldest.tenant, oldest.task_id)
    RETURNING oldest.*, attempt, shadow
)
SELECT tenant, task_id, attempt, shadow, team, version, model_calls FROM taken ORDER BY number

-- name: record
SELECT record_shadow_run($1, $2, $3, $4, $5, $6, $7, $8, $9)
