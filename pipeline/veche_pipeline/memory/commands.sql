-- name: opt_out
INSERT INTO memory_opt_outs VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: opt_in
DELETE FROM memory_opt_outs WHERE tenant = $1 AND user_id = $2;
