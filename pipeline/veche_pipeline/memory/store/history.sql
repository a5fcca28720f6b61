-- name: head
SELECT coalesce((SELECT revision FROM memory_tenants WHERE tenant = $1), 0);

-- name: revision_at
SELECT coalesce(max(revision), 0) FROM memory_changes WHERE tenant = $1 AND changed_at <= $2;

-- name: memory
SELECT body FROM memories WHERE tenant = $1 AND id = $2;

-- name: changes
SELECT body FROM memory_changes WHERE tenant = $1 AND id = ANY($2::text[]) ORDER BY revision;

-- name: latest_changes
SELECT body FROM memory_changes WHERE tenant = $1 ORDER BY revision DESC LIMIT $2;

-- name: as_of
-- A page of the memories as they stood at revision $2, by their last change until then, from after revision $3.
SELECT entry.revision, entry.body AS change, memory.body, memory.position, memory.fingerprint,
    CASE WHEN $6::bigint IS NOT NULL THEN memory_change_at(tenant, id, $6) END AS before,
    CASE WHEN $7 THEN ARRAY(
        SELECT body FROM memory_changes WHERE tenant = $1 AND id = entry.id AND revision <= $2 ORDER BY revision
    ) END AS history
FROM memory_changes AS entry JOIN memories AS memory USING (tenant, id)
WHERE tenant = $1 AND entry.revision <= $2 AND entry.revision > $3 AND ($5::text IS NULL OR memory.user_id = $5)
  AND (entry.revision = memory.revision OR NOT EXISTS (
      SELECT FROM memory_changes WHERE tenant = $1 AND id = entry.id AND revision > entry.revision AND revision <= $2
  ))
ORDER BY entry.revision LIMIT $4;

-- name: to_review
SELECT body FROM memories WHERE tenant = $1 AND (status = 2 OR flagged) ORDER BY revision LIMIT $2;

-- name: precedents
SELECT body FROM memories AS episode
WHERE slot = $1 AND task_episode AND status = 1 AND (expires_at IS NULL OR expires_at > $2) AND NOT EXISTS (
    SELECT FROM memories WHERE tenant = episode.tenant AND id = ANY(episode.parents) AND status <> 1
)
ORDER BY revision DESC LIMIT $3;

-- name: to_revert
SELECT body, fingerprint, wording, position, memory_change_at(tenant, id, $2) AS change FROM memories
WHERE tenant = $1 AND revision > $2 AND id IS NOT NULL AND NOT task_episode AND status <> 3 ORDER BY revision;

-- name: superseded_by
SELECT body, fingerprint, wording, position FROM memories
WHERE tenant = $1 AND superseded_by = ANY($2::text[]) AND status = 4 ORDER BY revision;

-- name: memories_by_id
SELECT body FROM memories WHERE tenant = $1 AND id = ANY($2)
