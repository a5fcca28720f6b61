-- name: naming
-- The planner must see neither how many names there are nor the tenant, or it reads all the tenant's memories.
SELECT body, fingerprint, wording, position FROM (
    SELECT tenant, task_episode, vector, task_id, body, fingerprint, wording, position
    FROM memories WHERE individuals && (SELECT $2::text[]) AND individuals IS NOT NULL AND status = 1 OFFSET 0
) AS named
WHERE tenant = $1 AND NOT task_episode AND (vector IS NOT NULL OR task_id IS NOT NULL);
