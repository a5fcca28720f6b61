-- name: naming
SELECT body, fingerprint, wording, position FROM memories
WHERE individuals && $2::text[] AND individuals IS NOT NULL AND status = 1 AND NOT task_episode AND tenant = $1
  AND (vector IS NOT NULL OR task_id IS NOT NULL);
