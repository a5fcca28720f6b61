-- name: heads
SELECT generation, embedder, reindexing, tenants.*, scopes.*
FROM memory_store,
    (SELECT array_agg(tenant) AS tenants, array_agg(revision) AS tenant_revisions
     FROM memory_tenants WHERE tenant = ANY($1::text[])) AS tenants,
    (SELECT array_agg(scope) AS scopes, array_agg(revision) AS revisions, array_agg(standing_revision) AS standing
     FROM memory_scopes WHERE scope = ANY($2::text[])) AS scopes;

-- name: store
SELECT generation, embedder, reindexing FROM memory_store;
