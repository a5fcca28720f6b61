-- name: naming
-- The planner must see neither how many names there are nor the tenant, or it reads all the tenant's memories.
SELECT body, fingerprint, wording, position FROM (
    SELECT tenant, revision, task_episode, body, fingerprint, wording, position
    FROM memories WHERE individuals && (SELECT $2::text[]) AND individuals IS NOT NULL AND status = 1 OFFSET 0
) AS named
WHERE tenant = $1 AND NOT task_episode ORDER BY revision;
