-- name: opted_out
SELECT user_id FROM memory_opt_outs WHERE tenant = $1 AND ($2::text IS NULL OR user_id = $2) ORDER BY user_id;

-- name: opt_out
INSERT INTO memory_opt_outs SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING;

-- name: held
SELECT count(*) FROM memories WHERE tenant = $1 AND id IS NOT NULL;

-- name: erasures
SELECT user_id, memory_ids, erased_at FROM tombstones WHERE tenant = $1 AND NOT whole_tenant ORDER BY revision;

-- name: know_rows
-- So that each input goes on from these rows. An export holds no positions, so any change counts as later.
INSERT INTO input_rows (tenant, input, thread, key, sent_ms)
SELECT $1, *, 0 FROM unnest($2::bigint[], $3::bigint[], $4::bigint[]) ON CONFLICT DO NOTHING;
