-- name: answers
SELECT number, event FROM memory_commands WHERE NOT published AND complete ORDER BY number LIMIT $1;

-- name: changes
-- Up to $1 tenants share $2 entries, and each may have $3. An erasure ends on a revision that has no entry.
SELECT tenant, bodies, CASE WHEN cardinality(bodies) = share THEN last ELSE revision END AS reached
FROM (
    SELECT *, greatest($2 / count(*) OVER (), $3) AS share FROM unpublished_logs ORDER BY random() LIMIT $1
) AS behind, LATERAL (
    SELECT array_agg(body ORDER BY revision) AS bodies, max(revision) AS last FROM (
        SELECT revision, body FROM memory_changes
        WHERE tenant = behind.tenant AND revision > behind.published ORDER BY revision LIMIT behind.share
    ) AS next
) AS entries;

-- name: answered
UPDATE memory_commands SET published = true WHERE number = ANY($1::bigint[]) AND NOT published;

-- name: advance
INSERT INTO published_logs AS known VALUES ($1, $2)
ON CONFLICT (tenant) DO UPDATE SET revision = greatest(known.revision, $2);
