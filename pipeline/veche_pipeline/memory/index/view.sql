-- name: since
SELECT thread, position, revision, body, vector FROM memories
WHERE scope = $1 AND revision > $2 AND NOT task_episode ORDER BY revision LIMIT $3;

-- name: take_turn
SELECT pg_advisory_xact_lock(hashtextextended('index of ' || $1, 0));
