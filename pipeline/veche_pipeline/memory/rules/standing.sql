-- name: since
SELECT thread, position, revision, CASE WHEN status = 1 THEN body END AS body
FROM memories WHERE scope = $1 AND revision > $2 AND standing ORDER BY revision;

-- name: as_of
SELECT thread, position, body, memory_change_at(tenant, id, $2) AS change
FROM memories WHERE scope = $1 AND standing AND id IS NOT NULL ORDER BY revision;
