-- name: opted_out
SELECT user_id FROM memory_opt_outs WHERE tenant = $1 AND ($2::text IS NULL OR user_id = $2) ORDER BY user_id;

-- name: opt_out
INSERT INTO memory_opt_outs SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING;

-- name: held
SELECT count(*) FROM memories WHERE tenant = $1 AND id IS NOT NULL;

-- name: erasures
SELECT user_id, memory_ids, erased_at FROM tombstones WHERE tenant = $1 AND NOT whole_tenant ORDER BY revision;
