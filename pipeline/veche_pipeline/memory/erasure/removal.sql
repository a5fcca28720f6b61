-- name: of_owner
SELECT id, standing AND vector IS NULL AS is_only_for_rules FROM memories
WHERE tenant = $1 AND id IS NOT NULL AND ($2::text IS NULL OR user_id = $2);

-- name: relatives
-- What derives from these memories, their later versions, and what these tasks wrote.
-- What a decision left lists its sources among its parents, so it does not go merely because its task does.
SELECT id FROM memories, unnest(parents) AS parent
WHERE tenant = $1 AND parents IS NOT NULL AND parent IN (SELECT unnest($2::text[]))
UNION
SELECT id FROM memories WHERE tenant = $1 AND task_id IN (SELECT unnest($3::text[]))
  AND NOT (standing AND vector IS NULL);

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
INSERT INTO tombstones (tenant, revision, whole_tenant, user_id, memory_ids, erased_at, requested_at)
VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: erase_authors
-- The task that wrote a memory holds its text too. The later turns of its session count as readers.
SELECT id, erase_task(tenant, id) FROM tasks
WHERE tenant = $1 AND NOT erased
  AND id IN (SELECT task_id FROM memories WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])));
