-- name: note
SELECT note_lesson(unless_erasing($1), $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)

-- name: records
-- Each agent's good and bad work in the last $3 tasks of a type. Weights halve every $4 tasks, and feedback counts $5 times.
WITH recent AS (
    SELECT finishers, failed, coalesce(correct, passed) AS good,
        power(0.5::float8, (row_number() OVER (ORDER BY number DESC) - 1) / $4::float8)
            * CASE WHEN correct IS NULL THEN 1 ELSE $5::float8 END AS weight
    FROM lessons WHERE tenant = $1 AND type = $2 AND team = $6 ORDER BY number DESC LIMIT $3
), records AS (
    SELECT agent, sum(weight * work.good::int) AS wins, sum(weight * (NOT work.good)::int) AS losses
    FROM recent, LATERAL (SELECT unnest(finishers), good UNION ALL SELECT unnest(failed), false) AS work (agent, good)
    GROUP BY agent
)
SELECT array_agg(agent) AS agents, array_agg(wins) AS wins, array_agg(losses) AS losses FROM records

-- name: uses
-- The last $5 plans for questions of one form, oldest first.
SELECT array_agg((task_id, plan, good, team_version, reused, user_id, session) ORDER BY number) AS uses
FROM (
    SELECT *, coalesce(correct, passed) AS good FROM lessons
    WHERE tenant = $1 AND type = $2 AND project = $3 AND form = $4 AND team = $6 ORDER BY number DESC LIMIT $5
) AS recent

-- name: shared_reads
-- What a task read that the user $3 could read too.
SELECT ARRAY(
    SELECT memory.id FROM tasks JOIN memories AS memory ON memory.tenant = tasks.tenant AND memory.id = ANY(memory_ids)
    WHERE tasks.tenant = $1 AND tasks.id = $2 AND memory.user_id IN ('', $3) AND NOT task_episode
) AS memory_ids

-- name: give_feedback
-- The verdict that stands, and whether it is this one. The lock keeps an erasure from missing the actor's name.
WITH verdict AS (
    INSERT INTO feedback VALUES ($1, $2, $3, $4, (
        SELECT $5::text FROM tasks WHERE tenant = (SELECT unless_erasing($1)) AND id = $2 AND NOT erased FOR SHARE
    ))
    ON CONFLICT (tenant, task_id) DO UPDATE SET correct = feedback.correct
    RETURNING correct, xmax = 0 AS is_new
), lesson AS (
    UPDATE lessons SET correct = verdict.correct FROM verdict WHERE tenant = $1 AND task_id = $2
)
SELECT * FROM verdict

-- name: decided_deadlocks
-- The latest escalations of one scope and type, each with the answered task that decided it.
SELECT stuck.id, stuck.result AS deadlock, decision.result AS decision, stuck.memory_ids || decision.memory_ids AS read
FROM tasks AS decision
JOIN tasks AS stuck ON stuck.tenant = decision.tenant AND stuck.id = decision.follows
JOIN lessons ON lessons.tenant = stuck.tenant AND lessons.task_id = stuck.id
WHERE decision.tenant = $1 AND decision.follows <> '' AND decision.status = 1 AND stuck.status = 3 AND lessons.type = $2
  AND stuck.user_id = $3 AND stuck.project = $4 AND stuck.session IN ('', $5) AND stuck.team = $7
  AND decision.user_id IN ('', $3) AND decision.project IN ('', $4) AND decision.session IN ('', $5)
  AND NOT EXISTS (SELECT FROM feedback WHERE tenant = $1 AND task_id = decision.id AND NOT correct)
ORDER BY decision.accepted_at DESC LIMIT $6

-- name: unadapted
SELECT team, position, version FROM teams_in_force WHERE NOT adapted

-- name: adapted
WITH named AS (UPDATE named_activations SET adapted = true WHERE team = $1 AND position = $2)
INSERT INTO adaptations SELECT $2 WHERE $1 = 'default' ON CONFLICT DO NOTHING

-- name: tenants_with_triples
SELECT DISTINCT tenant FROM memories WHERE standing AND status = 1

-- name: triples
-- Not by `individuals`, which is null for a row that the whole tenant reads.
SELECT body FROM memories WHERE tenant = $1 AND standing AND status = 1 ORDER BY revision

-- name: latest_lessons
SELECT * FROM (
    SELECT number, tenant, type, coalesce(correct, passed) AS good, path, cited, cited_by, model_calls, reused
    FROM lessons WHERE ($1::text IS NULL OR tenant = $1) AND ($3::text IS NULL OR team = $3) ORDER BY number DESC LIMIT $2
) AS latest ORDER BY number

-- name: procedures
-- What each plan of a tenant has cost and achieved.
SELECT type, plan, count(*) AS uses, count(*) FILTER (WHERE reused) AS reuses,
    count(*) FILTER (WHERE coalesce(correct, passed)) AS passes, avg(model_calls)::float8 AS model_calls, avg(cost) AS cost
FROM lessons WHERE tenant = $1 AND team = $3 AND plan IS NOT NULL GROUP BY type, plan ORDER BY uses DESC, type, plan LIMIT $2
