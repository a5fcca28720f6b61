-- name: set
INSERT INTO tenant_limits (tenant, tasks_per_second, cost, tokens, per) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (tenant) DO UPDATE SET tasks_per_second = $2, cost = $3, tokens = $4, per = $5

-- name: remove
DELETE FROM tenant_limits WHERE tenant = $1

-- name: with_spending
-- Of the named tenants, with limits or without, and on request of all that have limits.
WITH wanted AS (
    SELECT tenant, tasks_per_second, cost, tokens, coalesce(per, 'month') AS per
    FROM (SELECT tenant FROM tenant_limits WHERE $3 UNION SELECT unnest($2::text[])) AS named
    LEFT JOIN tenant_limits USING (tenant)
), used AS (
    SELECT tenant, sum(usage.cost) AS spent_cost, sum(input_tokens + output_tokens)::bigint AS spent_tokens,
           sum(model_tasks)::bigint AS model_tasks
    FROM usage JOIN wanted USING (tenant)
    WHERE day >= date_trunc(per, $1::timestamptz AT TIME ZONE 'UTC')::date
    GROUP BY tenant
)
SELECT wanted.*, coalesce(spent_cost, 0) AS spent_cost, coalesce(spent_tokens, 0) AS spent_tokens,
       coalesce(model_tasks, 0) AS model_tasks
FROM wanted LEFT JOIN used USING (tenant) ORDER BY tenant

-- name: count_waiting
SELECT tenant, count(*) FROM waiting_tasks WHERE $1::text IS NULL OR tenant = $1 GROUP BY tenant

-- name: take_starts
-- No row for a tenant whose rate is not limited.
WITH bucket AS (
    SELECT least(
        greatest(1, tasks_per_second),
        starts + tasks_per_second * greatest(0, extract(epoch FROM $3::timestamptz - refilled_at))
    ) AS held
    FROM tenant_limits WHERE tenant = $1 AND tasks_per_second IS NOT NULL FOR NO KEY UPDATE
)
UPDATE tenant_limits SET starts = held - least($2::integer, floor(held)), refilled_at = greatest(refilled_at, $3)
FROM bucket WHERE tenant = $1
RETURNING least($2, floor(held))::integer
