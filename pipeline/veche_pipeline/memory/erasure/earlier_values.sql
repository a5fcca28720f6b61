-- name: closed_under_key
SELECT body FROM memories WHERE scope = $1 AND slot = $2 AND status IN (4, 6, 7) AND NOT task_episode;
