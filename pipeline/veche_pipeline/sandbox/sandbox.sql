-- name: scope_state
-- Two reads of a scope see the same constraints and triples when these agree.
SELECT (
    SELECT max(change.revision) FROM memories JOIN memory_changes AS change USING (tenant, id)
    WHERE scope = $1 AND standing AND change.revision <= $2
) AS revision, (SELECT count(*) FROM memories WHERE scope = $1 AND standing AND expires_at <= $3) AS expired

-- name: deleted_since
SELECT EXISTS (SELECT FROM memories WHERE scope = ANY($1) AND status = 8 AND revision > $2)

-- name: past_tasks
SELECT id FROM (
    SELECT id, accepted_at FROM tasks
    WHERE tenant = $1 AND result IS NOT NULL AND brief IS NOT NULL ORDER BY accepted_at DESC, id DESC LIMIT $2
) AS latest ORDER BY accepted_at, id
