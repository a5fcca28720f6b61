-- name: since
SELECT thread, position, revision, body, vector FROM memories
WHERE scope = $1 AND revision > $2 AND NOT task_episode AND (vector IS NOT NULL OR body IS NULL)
ORDER BY revision LIMIT $3;

-- name: take_turn
SELECT pg_advisory_xact_lock(hashtextextended('index of ' || $1, 0));
