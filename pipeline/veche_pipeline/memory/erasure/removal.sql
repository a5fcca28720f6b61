-- name: remove
-- No view holds a task episode, so its row can be deleted outright.
WITH gone AS (
    SELECT * FROM unnest($2::text[], $3::bigint[]) AS gone (id, revision)
), unlogged AS (
    DELETE FROM memory_changes WHERE tenant = $1 AND id IN (SELECT id FROM gone)
), episodes AS (
    DELETE FROM memories WHERE tenant = $1 AND task_episode AND id IN (SELECT id FROM gone)
), erased_rows AS (
    UPDATE memories SET
        status = 8, revision = gone.revision, changed_at = $4, flagged = false, id = NULL, user_id = NULL,
        task_id = NULL, fingerprint = NULL, wording = NULL, slot = NULL, parents = NULL, individuals = NULL,
        expires_at = NULL, body = NULL, vector = NULL, embedder = NULL, superseded_by = NULL
    FROM gone WHERE tenant = $1 AND memories.id = gone.id AND NOT task_episode
    RETURNING scope, gone.revision, standing
)
UPDATE memory_scopes SET revision = latest.revision, standing_revision = greatest(standing_revision, latest.standing)
FROM (
    SELECT scope, max(revision) AS revision, max(revision) FILTER (WHERE standing) AS standing FROM erased_rows GROUP BY scope
) AS latest
WHERE memory_scopes.scope = latest.scope;

-- name: add_tombstone
WITH advanced AS (
    UPDATE memory_tenants SET revision = $2 WHERE tenant = $1
), errors_blanked AS (
    UPDATE memory_commands SET event = wordless, wordless = NULL WHERE tenant = $1 AND wordless IS NOT NULL
)
INSERT INTO tombstones (tenant, revision, whole_tenant, user_id, memory_ids, erased_at, requested_at,
                        memory_id, actor, receipt)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);
