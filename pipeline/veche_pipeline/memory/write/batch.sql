-- name: prohibitions
-- What forbids each write, if anything does.
SELECT CASE
    WHEN EXISTS (
        SELECT FROM tombstones
        WHERE tenant = sent.tenant AND sent.sent_at <= greatest(requested_at, erased_at)
          -- A task's row says whether the erasure reached it. Without one, it may have been running at the time.
          AND sent.sent_at <= CASE
              WHEN sent.task_id = '' OR EXISTS (SELECT FROM tasks WHERE tenant = sent.tenant AND id = sent.task_id)
              THEN requested_at ELSE erased_at
          END
          AND (whole_tenant OR user_id = sent.user_id OR sent.id = ANY(memory_ids))
    ) THEN 'erasure'
    WHEN sent.task_id <> '' AND (SELECT erased FROM tasks WHERE tenant = sent.tenant AND id = sent.task_id) THEN 'erasure'
    WHEN (SELECT true FROM memory_opt_outs WHERE tenant = sent.tenant AND user_id = sent.user_id) THEN 'consent'
END AS prohibition
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::timestamptz[])
    WITH ORDINALITY AS sent (tenant, user_id, id, task_id, sent_at, at)
ORDER BY sent.at;

-- name: writer_records
SELECT * FROM memory_writers WHERE writer = ANY($1::text[]);

-- name: thread_ends
SELECT thread, (SELECT max(position) FROM memories WHERE thread = wanted.thread AND NOT task_episode) AS position
FROM unnest($1::bigint[]) AS wanted (thread);

-- name: claim_embedder
UPDATE memory_store SET embedder = coalesce(embedder, $1);
