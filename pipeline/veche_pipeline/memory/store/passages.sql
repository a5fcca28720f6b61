-- name: in_threads
SELECT body, fingerprint, wording, position FROM memories
WHERE thread = ANY($1) AND NOT task_episode AND id IS NOT NULL ORDER BY revision;

-- name: holding
-- Narrows a scope down to the memories whose record has these bytes anywhere. The caller looks closer.
SELECT body FROM memories
WHERE scope = $1 AND NOT task_episode AND id IS NOT NULL AND position($2::bytea IN body) > 0 ORDER BY revision
