-- name: scope_as_of
-- A scope's constraints and triples at revision $2, and whether each was written after revision $3.
SELECT thread, position, body, memory_change_at(tenant, id, $2) AS change,
       $3 < $2 AND memory_change_at(tenant, id, $3) IS NULL AS is_later
FROM memories WHERE scope = $1 AND standing AND id IS NOT NULL ORDER BY revision

-- name: scope_changes
-- The same, of those that changed from revision $5 to $6 or from $7 to $8, and those that were erased after $9.
SELECT thread, position, body, memory_change_at($4, changed.id, $2) AS change,
       $3 < $2 AND memory_change_at($4, changed.id, $3) IS NULL AS is_later
FROM (
    SELECT id FROM memory_changes WHERE tenant = $4 AND revision > $5 AND revision <= $6
    UNION
    SELECT id FROM memory_changes WHERE tenant = $4 AND revision > $7 AND revision <= $8
) AS changed, LATERAL (SELECT * FROM memories WHERE tenant = $4 AND id = changed.id LIMIT 1) AS memory
WHERE scope = $1 AND standing
UNION ALL
SELECT thread, position, NULL, NULL, false FROM memories WHERE scope = $1 AND revision > $9 AND standing AND status = 8

-- name: deleted_since
SELECT EXISTS (SELECT FROM memories WHERE scope = ANY($1) AND status = 8 AND revision > $2)

-- name: past_tasks
SELECT id FROM (
    SELECT id, accepted_at FROM tasks
    WHERE tenant = $1 AND team = $3 AND result IS NOT NULL AND brief IS NOT NULL AND accepted_at < 'infinity'
    ORDER BY accepted_at DESC, id DESC LIMIT $2
) AS latest ORDER BY accepted_at, id

-- name: tenants
SELECT DISTINCT tenant FROM tasks WHERE team = $1 AND result IS NOT NULL AND brief IS NOT NULL ORDER BY tenant
