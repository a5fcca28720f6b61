-- name: naming_elsewhere
SELECT body, fingerprint, wording, position FROM memories
WHERE individuals && $2::text[] AND individuals IS NOT NULL AND status = 1 AND NOT task_episode
  AND tenant = $1 AND scope <> ALL($3::text[]);
