-- name: sum_up
-- One worker at a time, since two would take the days' rows in any order.
WITH moved AS (
    DELETE FROM usage_entries WHERE (SELECT pg_try_advisory_xact_lock(hashtextextended('usage', 0))) RETURNING *
)
INSERT INTO usage_days AS days
SELECT tenant, day, team, sum(tasks), sum(model_tasks), sum(model_calls), sum(input_tokens), sum(output_tokens), sum(cost)
FROM moved GROUP BY tenant, day, team
ON CONFLICT (tenant, day, team) DO UPDATE
SET tasks = days.tasks + excluded.tasks, model_tasks = days.model_tasks + excluded.model_tasks,
    model_calls = days.model_calls + excluded.model_calls, input_tokens = days.input_tokens + excluded.input_tokens,
    output_tokens = days.output_tokens + excluded.output_tokens, cost = days.cost + excluded.cost

-- name: report
SELECT tenant, team, CASE WHEN $5 THEN to_char(day, 'YYYY-MM-DD') END AS day, sum(tasks)::bigint AS tasks,
       sum(model_calls)::bigint AS model_calls, sum(input_tokens)::bigint AS input_tokens,
       sum(output_tokens)::bigint AS output_tokens, round(sum(cost)::numeric, 9)::float8 AS cost
FROM usage
WHERE day BETWEEN $1 AND $2 AND ($3::text IS NULL OR tenant = $3) AND ($4::text[] = '{}' OR team = ANY($4))
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
