-- name: by_key
SELECT body, fingerprint, wording, position FROM memories
WHERE slot = ANY($1::bytea[]) AND slot IS NOT NULL AND status = 1 AND NOT task_episode;

-- name: by_wording
SELECT body, fingerprint, wording, position FROM memories
WHERE wording = ANY($1::bytea[]) AND status IN (1, 2) AND NOT task_episode ORDER BY revision;

-- name: naming_elsewhere
SELECT body, fingerprint, wording, position FROM memories
WHERE individuals && $2::text[] AND individuals IS NOT NULL AND status = 1 AND NOT task_episode
  AND tenant = $1 AND scope <> ALL($3::text[]);
