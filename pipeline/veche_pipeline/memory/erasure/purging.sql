-- name: remains
-- Whatever was stored before the tombstone and falls under it.
SELECT
    (SELECT count(*) FROM memories
     WHERE tenant = $1 AND revision < $2 AND id IS NOT NULL
       AND (whole_tenant OR user_id = tombstone.user_id OR id IN (SELECT unnest(tombstone.memory_ids)))) AS memories,
    (SELECT count(*) FROM tasks
     WHERE tenant = $1 AND NOT erased AND accepted_at < tombstone.requested_at
       AND (whole_tenant OR user_id = tombstone.user_id)) AS tasks
FROM tombstones AS tombstone WHERE tenant = $1 AND revision = $2;

-- name: erased_rows
SELECT scope, thread, position, revision FROM memories AS erased
WHERE status = 8 AND changed_at = $2 AND tenant = $1 AND NOT EXISTS (
    SELECT FROM memories WHERE thread = erased.thread AND position = erased.position AND NOT task_episode AND status <> 8
);

-- name: emptied_scopes
SELECT scope, tenant, max(revision) AS revision, bool_or(standing) AS standing
FROM memories WHERE status = 8 AND changed_at >= $1 GROUP BY scope, tenant;
