-- name: begin
UPDATE memory_store SET reindexing = true;

-- name: wait_for_writers
LOCK TABLE memory_tenants IN EXCLUSIVE MODE;

-- name: count
SELECT count(*) FROM memories WHERE embedder <> $1;

-- name: next
SELECT tenant, id, body FROM memories WHERE embedder <> $1 AND (tenant, id) > ($2, $3) ORDER BY tenant, id LIMIT $4;

-- name: replace
UPDATE memories SET vector = fresh.vector, embedder = $4
FROM unnest($1::text[], $2::text[], $3::bytea[]) AS fresh (tenant, id, vector)
WHERE memories.tenant = fresh.tenant AND memories.id = fresh.id AND memories.vector IS NOT NULL;

-- name: finish
UPDATE memory_store SET embedder = $1, reindexing = false, generation = gen_random_uuid();
