-- name: next
-- Pending memories first, then active facts and preferences.
SELECT body FROM memories
WHERE NOT audited AND (status = 2 OR status = 1 AND kind IN (1, 3)) AND (status = 2 OR $3)
  AND ($1::text IS NULL OR tenant = $1)
ORDER BY status DESC, changed_at LIMIT $2;

-- name: done
UPDATE memories SET audited = true WHERE tenant = $1 AND id = $2 AND status = $3;

-- name: take
-- Of several workers, one gets the row, and so the model is asked once.
UPDATE memories SET audited = true WHERE tenant = $1 AND id = $2 AND NOT audited RETURNING true;

-- name: give_back
UPDATE memories SET audited = false WHERE tenant = $1 AND id = $2;

-- name: reopen
UPDATE memories SET audited = false WHERE tenant = $1 AND status = 2 AND audited;
