-- name: tenants_behind
SELECT tenant FROM unindexed_tasks
UNION
SELECT tenant FROM memory_tenants AS head LEFT JOIN indexed_revisions AS indexed USING (tenant)
WHERE head.revision > coalesce(indexed.revision, 0)

-- name: task_backlog
SELECT EXISTS (SELECT FROM unindexed_tasks WHERE tenant = $1)

-- name: memory_backlog
SELECT EXISTS (
    SELECT FROM memory_tenants AS head LEFT JOIN indexed_revisions AS indexed USING (tenant)
    WHERE tenant = $1 AND head.revision > coalesce(indexed.revision, 0)
)

-- name: try_lock
SELECT pg_try_advisory_xact_lock(search_lock($1))

-- name: queued_tasks
-- The newest first, since after an upgrade those are the ones that people look for.
SELECT queued.ctid AS place, id, (
    SELECT coalesce(octet_length(brief), 0) + coalesce(octet_length(result), 0) FROM tasks
    WHERE tenant = $1 AND tasks.id = queued.id
) AS size
FROM unindexed_tasks AS queued WHERE tenant = $1 ORDER BY accepted_at DESC LIMIT $2

-- name: dequeue
DELETE FROM unindexed_tasks WHERE ctid = ANY($1::tid[])

-- name: stored_tasks
-- OFFSET keeps it a look-up for each id, whatever the table's size was when the plan was made.
SELECT task.* FROM unnest($2::text[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
    SELECT id, user_id, team, status, follows, followed_by, accepted_at, ended_at, brief, result FROM tasks
    WHERE tenant = $1 AND id = wanted.id OFFSET 0
) AS task
ORDER BY place

-- name: team_config
SELECT contents[array_position(paths, $2)] FROM team_versions WHERE version = $1

-- name: memory_head
SELECT revision FROM memory_tenants WHERE tenant = $1

-- name: changed_memories
-- The body is null for a task's episode, and for a memory that a later change will bring again.
SELECT revision, (
    SELECT body FROM memories
    WHERE tenant = $1 AND id = change.id AND revision = change.revision AND NOT task_episode
) AS body
FROM memory_changes AS change
WHERE tenant = $1 AND revision > coalesce((SELECT revision FROM indexed_revisions WHERE tenant = $1), 0)
ORDER BY revision LIMIT $2

-- name: advance
INSERT INTO indexed_revisions VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET revision = $2

-- name: store
INSERT INTO search_entries (tenant, kind, id, position, clearance, terms, rules)
SELECT $1, $2, id, position, clearance, terms::tsvector, ARRAY(SELECT jsonb_array_elements_text(rules::jsonb))
FROM unnest($3::text[], $4::bigint[], $5::smallint[], $6::text[], $7::text[]) AS new (id, position, clearance, terms, rules)
ON CONFLICT (tenant, kind, id) DO UPDATE
SET position = excluded.position, clearance = excluded.clearance, terms = excluded.terms, rules = excluded.rules

-- name: nearest_matches
-- Reads the next $9 entries in order, which fills a page at once if matches are common.
SELECT position, id FROM (
    SELECT position, id, clearance, terms FROM search_entries
    WHERE tenant = $1 AND kind = $2 AND position > -1 AND position >= $3 AND (position, id) < ($4, $5)
    ORDER BY position DESC, id DESC LIMIT $9
) AS nearest
WHERE terms @@ $6::text::tsquery AND clearance <= $7
ORDER BY position DESC, id DESC LIMIT $8

-- name: has_further
SELECT true FROM search_entries
WHERE tenant = $1 AND kind = $2 AND position > -1 AND position >= $3 AND (position, id) < ($4, $5)
ORDER BY position DESC, id DESC OFFSET $6 LIMIT 1

-- name: all_matches
-- Sorts every match, which is quick if they are rare. The fence keeps the planner from reading in order again.
SELECT position, id FROM (
    SELECT tenant, kind, position, id, clearance FROM search_entries WHERE terms @@ $6::text::tsquery OFFSET 0
) AS matches
WHERE tenant = $1 AND kind = $2 AND position >= $3 AND (position, id) < ($4, $5) AND clearance <= $7
ORDER BY position DESC, id DESC LIMIT $8

-- name: tasks_matched
-- The ledger has the last word on whose a task is and how it stands. Status 0 is running.
SELECT task.* FROM unnest($6::text[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
    SELECT id, accepted_at, coalesce(octet_length(brief), 0) + coalesce(octet_length(result), 0) AS size FROM tasks
    WHERE tenant = $1 AND id = wanted.id AND ($2 = '' OR user_id = $2) AND ($3::text[] IS NULL OR team = ANY($3))
      AND ($4::smallint IS NULL OR coalesce(status, 0) = $4) AND NOT ($5 AND followed_by IS NOT NULL)
    OFFSET 0
) AS task
ORDER BY place

-- name: tasks_in_ledger
-- As tasks_matched, without the index. It is slow for a rare value.
SELECT id, accepted_at, coalesce(octet_length(brief), 0) + coalesce(octet_length(result), 0) AS size FROM tasks
WHERE tenant = $1 AND ($2 = '' OR user_id = $2) AND ($3::text[] IS NULL OR team = ANY($3))
  AND ($4::smallint IS NULL OR coalesce(status, 0) = $4) AND NOT ($5 AND followed_by IS NOT NULL)
  AND accepted_at >= $6 AND (accepted_at, id) < ($7, $8)
ORDER BY accepted_at DESC, id DESC LIMIT $9

-- name: memories_matched
-- One that has changed since it was indexed belongs elsewhere in the list.
SELECT revision, (
    SELECT body FROM memories WHERE tenant = $1 AND id = wanted.id AND revision = wanted.revision
) AS body
FROM unnest($2::bigint[], $3::text[]) AS wanted (revision, id) ORDER BY revision DESC

-- name: rule_counts
-- The row without a rule counts the tasks.
SELECT rule, count(*) AS tasks FROM search_entries, unnest(rules || NULL::text) AS rule
WHERE tenant = $1 AND kind = 'task' AND position > -1 AND position >= $2 AND position < $3
  AND terms @@ $4::text::tsquery AND clearance <= $5
GROUP BY rule
