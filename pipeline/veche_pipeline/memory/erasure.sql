-- name: of_owner
SELECT id FROM memories WHERE tenant = $1 AND id IS NOT NULL AND ($2::text IS NULL OR user_id = $2);

-- name: relatives
-- What derives from these memories, their later versions, and what these tasks wrote.
SELECT id FROM memories, unnest(parents) AS parent
WHERE tenant = $1 AND parents IS NOT NULL AND parent IN (SELECT unnest($2::text[]))
UNION
SELECT id FROM memories WHERE tenant = $1 AND task_id IN (SELECT unnest($3::text[]));

-- name: remove
-- No view holds a task episode, so it needs no husk.
WITH gone AS (
    SELECT * FROM unnest($2::text[], $3::bigint[]) AS gone (id, revision)
), unlogged AS (
    DELETE FROM memory_changes WHERE tenant = $1 AND id IN (SELECT id FROM gone)
), episodes AS (
    DELETE FROM memories WHERE tenant = $1 AND task_episode AND id IN (SELECT id FROM gone)
), husks AS (
    UPDATE memories SET
        status = 8, revision = gone.revision, changed_at = $4, flagged = false, id = NULL, user_id = NULL,
        task_id = NULL, fingerprint = NULL, wording = NULL, slot = NULL, parents = NULL, individuals = NULL,
        expires_at = NULL, body = NULL, vector = NULL, embedder = NULL
    FROM gone WHERE tenant = $1 AND memories.id = gone.id AND NOT task_episode
    RETURNING scope, gone.revision, standing
)
UPDATE memory_scopes SET revision = latest.revision, standing_revision = greatest(standing_revision, latest.standing)
FROM (
    SELECT scope, max(revision) AS revision, max(revision) FILTER (WHERE standing) AS standing FROM husks GROUP BY scope
) AS latest
WHERE memory_scopes.scope = latest.scope;

-- name: bury
WITH advanced AS (
    UPDATE memory_tenants SET revision = $2 WHERE tenant = $1
), silenced AS (
    UPDATE memory_commands SET event = wordless, wordless = NULL WHERE tenant = $1 AND wordless IS NOT NULL
)
INSERT INTO tombstones (tenant, revision, whole_tenant, user_id, memory_ids, erased_at, requested_at)
VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: remains
-- Whatever was stored before the tombstone and falls under it.
SELECT
    (SELECT count(*) FROM memories
     WHERE tenant = $1 AND revision < $2 AND id IS NOT NULL
       AND (whole_tenant OR user_id = stone.user_id OR id IN (SELECT unnest(stone.memory_ids)))) AS memories,
    (SELECT count(*) FROM tasks
     WHERE tenant = $1 AND NOT erased AND accepted_at < stone.requested_at
       AND (whole_tenant OR user_id = stone.user_id)) AS tasks
FROM tombstones AS stone WHERE tenant = $1 AND revision = $2;

-- name: husks
SELECT scope, thread, position, revision FROM memories AS husk
WHERE status = 8 AND changed_at = $2 AND tenant = $1 AND NOT EXISTS (
    SELECT FROM memories WHERE thread = husk.thread AND position = husk.position AND NOT task_episode AND status <> 8
);

-- name: emptied_scopes
SELECT scope, tenant, max(revision) AS revision, bool_or(standing) AS standing
FROM memories WHERE status = 8 AND changed_at >= $1 GROUP BY scope, tenant;

-- name: erase_authors
-- The task that wrote a memory holds its text too. The later turns of its session count as readers.
SELECT id, erase_task(tenant, id) FROM tasks
WHERE tenant = $1 AND NOT erased
  AND id IN (SELECT task_id FROM memories WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])));
