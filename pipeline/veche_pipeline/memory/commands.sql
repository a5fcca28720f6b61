-- name: stored
SELECT fingerprint, event, complete FROM memory_commands WHERE tenant = $1 AND id = $2;

-- name: store
INSERT INTO memory_commands (tenant, id, fingerprint, event, complete) VALUES ($1, $2, $3, $4, $5);

-- name: answer_again
UPDATE memory_commands SET event = $3, complete = true, published = false WHERE tenant = $1 AND id = $2;

-- name: opt_out
INSERT INTO memory_opt_outs VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: opt_in
DELETE FROM memory_opt_outs WHERE tenant = $1 AND user_id = $2;
