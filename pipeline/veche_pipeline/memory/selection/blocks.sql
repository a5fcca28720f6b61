-- name: blocks
-- The blocks that changed after the revision at which the caller last checked them.
SELECT wanted.at, found.*
FROM unnest($1::bigint[], $2::integer[], $3::bigint[]) WITH ORDINALITY AS wanted (thread, start, checked, at),
LATERAL (
    SELECT scope, position, body, vector,
        CASE WHEN $6::bigint IS NOT NULL THEN memory_change_at(tenant, id, $6) END AS change,
        max(revision) OVER () AS latest
    FROM memories
    WHERE thread = wanted.thread AND position >= wanted.start AND position < wanted.start + $4 AND NOT task_episode
) AS found
WHERE found.latest > wanted.checked AND found.scope = ANY($5::text[])
ORDER BY wanted.at, found.position;

-- name: changed_since
SELECT thread, position, body, memory_change_at(tenant, id, $2) AS change FROM memories
WHERE scope = ANY($1::text[]) AND revision > $2 AND vector IS NOT NULL AND NOT task_episode;
