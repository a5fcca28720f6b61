-- name: by_key
SELECT body, fingerprint, wording, position FROM memories
WHERE slot = ANY($1::bytea[]) AND slot IS NOT NULL AND status = 1 AND NOT task_episode;

-- name: by_wording
SELECT body, fingerprint, wording, position FROM memories
WHERE wording = ANY($1::bytea[]) AND status IN (1, 2) AND NOT task_episode ORDER BY revision;
