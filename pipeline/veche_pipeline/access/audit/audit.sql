-- name: last_accepted
SELECT max(accepted_at) FROM tasks

-- name: tasks
SELECT id, accepted_at, coalesce(octet_length(brief), 0) + coalesce(octet_length(result), 0) AS size FROM tasks
WHERE tenant = $1 AND ($2 = '' OR user_id = $2) AND ($3::text[] IS NULL OR team = ANY($3))
  AND accepted_at >= $4 AND (accepted_at, id) > ($4, $5) AND accepted_at < $6
ORDER BY accepted_at, id LIMIT $7

-- name: changes
SELECT revision, body FROM memory_changes
WHERE tenant = $1 AND revision > $2 AND changed_at >= $3 AND changed_at < $4
ORDER BY revision LIMIT $5

-- name: erasures
SELECT revision, whole_tenant, user_id, memory_id, actor, receipt, erased_at, cardinality(memory_ids) AS memories
FROM tombstones
WHERE tenant = $1 AND revision > $2 AND erased_at >= $3 AND erased_at < $4 AND ($5 = '' OR user_id = $5)
ORDER BY revision LIMIT $6

-- name: activations
-- With the one that each team had in force when the period began.
SELECT * FROM (
    SELECT team, version, name, cause, actor, activated_at, position,
           lead(activated_at, 1, 'infinity') OVER (PARTITION BY team ORDER BY position) AS replaced_at
    FROM activations JOIN team_versions USING (version) WHERE $1::text[] IS NULL OR team = ANY($1)
) AS activation
WHERE activated_at < $3 AND (activated_at >= $2 OR replaced_at > $2 AND cause <> 'retirement')
ORDER BY activated_at, position
