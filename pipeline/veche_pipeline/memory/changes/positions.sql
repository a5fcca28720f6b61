-- name: share_input
-- Makes a truncation wait for the batches that began without knowing of it.
SELECT pg_advisory_xact_lock_shared($1);

-- name: lock_input
SELECT pg_advisory_xact_lock($1);

-- name: tenants_of_keys
SELECT DISTINCT tenant FROM unnest($1::bigint[]) AS wanted (key),
LATERAL (SELECT tenant FROM input_rows WHERE key = wanted.key OFFSET 0) AS found;

-- name: rows
-- Each row with one of these threads or keys, and its latest version. OFFSET keeps the lookups on their indexes.
SELECT known.*, latest.* FROM (
    SELECT found.* FROM unnest($2::bigint[]) AS wanted (thread),
    LATERAL (SELECT * FROM input_rows WHERE input = $1 AND thread = wanted.thread OFFSET 0) AS found
    UNION
    SELECT found.* FROM unnest($3::bigint[]) AS wanted (key),
    LATERAL (SELECT * FROM input_rows WHERE key = wanted.key OFFSET 0) AS found
) AS known LEFT JOIN LATERAL (
    SELECT body, fingerprint, wording, position FROM memories
    WHERE thread = known.thread AND NOT task_episode ORDER BY position DESC LIMIT 1
) AS latest ON true;

-- name: save
INSERT INTO input_rows SELECT $1, * FROM unnest(
    $2::bigint[], $3::bigint[], $4::integer[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[], $9::text[],
    $10::text[]
)
ON CONFLICT (input, thread) DO UPDATE SET
    key = excluded.key, partition = excluded.partition, kafka_offset = excluded.kafka_offset,
    sent_ms = excluded.sent_ms, emitted_ms = excluded.emitted_ms, changed_ms = excluded.changed_ms,
    log_position = excluded.log_position;

-- name: page
SELECT thread, tenant FROM input_rows
WHERE input = $1 AND thread > $2 AND tenant <> '' AND $3 IN ('', tenant) ORDER BY thread LIMIT $4;

-- name: may_be_prohibited
SELECT EXISTS (SELECT FROM tombstones WHERE tenant = ANY($1::text[]) AND greatest(requested_at, erased_at) >= $2)
    OR EXISTS (SELECT FROM memory_opt_outs WHERE tenant = ANY($1::text[]));
