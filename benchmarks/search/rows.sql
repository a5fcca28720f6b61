-- name: set_aside
CREATE TABLE real_tasks AS SELECT row_number() OVER (ORDER BY id) - 1 AS sample, terms, rules, clearance, tasks AS copy
FROM tasks JOIN search_entries USING (tenant, id) WHERE kind = 'task';
CREATE TABLE real_memories AS
SELECT row_number() OVER (ORDER BY id) - 1 AS sample, terms, clearance, memories AS copy
FROM memories JOIN search_entries USING (tenant, id) WHERE search_entries.kind = 'memory';
TRUNCATE search_entries;
DELETE FROM tasks;
DELETE FROM memories;
DROP INDEX search_entries_by_term;
ALTER TABLE tasks DISABLE TRIGGER USER;

-- name: tasks
-- The copies from $1 to $2, of $3 real ones: one every 30 seconds from the start of 2026.
INSERT INTO tasks (tenant, id, user_id, project, session, reply_topic, memory_ids, opening, brief, result, status,
                   accepted_at, ended_at)
SELECT 'acme', 't' || n, 'u' || n % 10000, '', '', '', '{}', '', (copy).brief, (copy).result, (copy).status, at, at
FROM generate_series($1::int, $2::int) AS n JOIN real_tasks ON sample = n % $3,
     LATERAL (SELECT timestamptz '2026-01-01 00:00Z' + n * interval '30 seconds') AS accepted (at)

-- name: task_entries
-- Each also has its user's term from $3, and a word of its own.
INSERT INTO search_entries (tenant, kind, id, position, clearance, rules, terms)
SELECT 'acme', 'task', 't' || n, (1767225600::bigint + 30 * n) * 1000000, clearance, rules,
       terms || array_to_tsvector(ARRAY[term, left(md5(n::text), 8)])
FROM generate_series(1, $1::int) AS n JOIN real_tasks ON sample = n % $2
JOIN unnest($3::text[]) WITH ORDINALITY AS users (term, place) ON place - 1 = n % 10000

-- name: memories
INSERT INTO memories (tenant, id, scope, user_id, revision, status, kind, task_episode, standing, flagged, thread,
                      position, confidence, confirmed_at, changed_at, body, audited)
SELECT 'acme', 'm' || n, (copy).scope, 'u' || n % 10000, n, 1, 3, false, false, false, n, 0, 1, now(), now(),
       (copy).body, true
FROM generate_series(1, $1::int) AS n JOIN real_memories ON sample = n % $2

-- name: memory_entries
INSERT INTO search_entries (tenant, kind, id, position, clearance, terms)
SELECT 'acme', 'memory', 'm' || n, n, clearance, terms || array_to_tsvector(ARRAY[term, left(md5('m' || n), 8)])
FROM generate_series(1, $1::int) AS n JOIN real_memories ON sample = n % $2
JOIN unnest($3::text[]) WITH ORDINALITY AS users (term, place) ON place - 1 = n % 10000

-- name: finish
SET LOCAL maintenance_work_mem = '1GB';
CREATE INDEX search_entries_by_term ON search_entries USING gin (terms) WITH (gin_pending_list_limit = 1024);

-- name: index_size
SELECT pg_total_relation_size('search_entries')
