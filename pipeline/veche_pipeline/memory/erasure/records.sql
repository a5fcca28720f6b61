-- name: similar_users
SELECT user_id FROM memories WHERE tenant = $1 AND lower(trim(user_id)) = lower(trim($2)) AND user_id NOT IN ('', $2)
UNION
SELECT user_id FROM tasks WHERE tenant = $1 AND user_id <> '' AND lower(trim(user_id)) = lower(trim($2)) AND user_id <> $2
ORDER BY user_id LIMIT 20;

-- name: keep
UPDATE tombstones SET receipt = $3 WHERE tenant = $1 AND revision = $2;

-- name: latest
SELECT revision, whole_tenant, user_id, memory_id, actor, receipt, erased_at, cardinality(memory_ids) AS memories
FROM tombstones WHERE tenant = $1 AND ($2::text IS NULL OR user_id = $2) AND revision < $3
ORDER BY revision DESC LIMIT $4;
