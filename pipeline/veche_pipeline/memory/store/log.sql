-- name: lock
-- In a fixed order, so that two batches cannot deadlock.
INSERT INTO memory_tenants AS known (tenant)
SELECT tenant FROM unnest($1::text[]) AS tenant, set_config('lock_timeout', coalesce($2, current_setting('lock_timeout')), true)
ORDER BY tenant COLLATE "C"
ON CONFLICT (tenant) DO UPDATE SET revision = known.revision
RETURNING tenant, revision;

-- name: by_id
SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted (tenant, id), LATERAL (
    SELECT body, fingerprint, wording, position FROM memories WHERE tenant = wanted.tenant AND id = wanted.id LIMIT 1
) AS found;

-- name: children
-- One look-up for each parent. Asked for many at once, or for a tenant's, the planner reads all the tenant's memories.
SELECT DISTINCT ON (revision) body, fingerprint, wording, position FROM unnest($2::text[]) AS parent, LATERAL (
    SELECT tenant, status, revision, body, fingerprint, wording, position FROM memories
    WHERE parents @> ARRAY[parent] AND parents IS NOT NULL AND NOT task_episode OFFSET 0
) AS child
WHERE tenant = $1 AND status IN (1, 2) ORDER BY revision;

-- name: append
WITH saved AS (
    INSERT INTO memories (
        tenant, id, scope, user_id, task_id, revision, status, kind, task_episode, standing, flagged, fingerprint,
        wording, slot, thread, position, parents, individuals, confidence, confirmed_at, changed_at, expires_at, body,
        vector, embedder, superseded_by, team, audited
    )
    -- What only the rules read is nothing for the auditor, which reads words.
    SELECT *, standing AND vector IS NULL FROM unnest($1::memory_row[], $7::text[], $8::text[])
    ON CONFLICT (tenant, id) DO UPDATE SET
        revision = excluded.revision, status = excluded.status, flagged = excluded.flagged,
        parents = excluded.parents, confidence = excluded.confidence, confirmed_at = excluded.confirmed_at,
        changed_at = excluded.changed_at, expires_at = excluded.expires_at, body = excluded.body,
        superseded_by = excluded.superseded_by, individuals = excluded.individuals,
        audited = memories.audited AND memories.status = excluded.status
    RETURNING scope, revision, standing, task_episode
), scopes AS (
    INSERT INTO memory_scopes AS known
    SELECT scope, max(revision), coalesce(max(revision) FILTER (WHERE standing), 0)
    FROM saved WHERE NOT task_episode GROUP BY scope
    ON CONFLICT (scope) DO UPDATE SET
        revision = excluded.revision, standing_revision = greatest(known.standing_revision, excluded.standing_revision)
), logged AS (
    INSERT INTO memory_changes SELECT * FROM unnest($2::text[], $3::bigint[], $4::text[], $5::timestamptz[], $6::bytea[])
    RETURNING tenant, revision
)
UPDATE memory_tenants SET revision = latest.revision
FROM (SELECT tenant, max(revision) AS revision FROM logged GROUP BY tenant) AS latest
WHERE memory_tenants.tenant = latest.tenant;

-- name: credit
INSERT INTO memory_writers AS known SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])
ON CONFLICT (writer) DO UPDATE SET written = known.written + excluded.written, wrong = known.wrong + excluded.wrong;
