-- As `erasure_lock` in shared mode, for a statement in a batch of many tenants: it fails where that would wait.
CREATE FUNCTION unless_erasing(tenant text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock_shared(erasure_lock(tenant)) THEN
        RAISE 'an erasure of this tenant is under way' USING CONSTRAINT = 'unless_erasing', DETAIL = tenant,
            HINT = 'Veche repeats the statement after the erasure.';
    END IF;
    RETURN tenant;
END $$;

-- Also fails if an erasure has reached what intake read for a task, so that intake can read again.
CREATE FUNCTION unless_outdated(tenant text, memory_ids text[], turns text[], revision bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM unless_erasing(tenant);
    IF was_erased(tenant, NULL, 'infinity', memory_ids, revision) OR any_erased(tenant, turns) THEN
        RAISE check_violation USING MESSAGE = 'something that the task read has been erased',
            CONSTRAINT = 'unless_outdated', HINT = 'Veche takes the task in again.';
    END IF;
    RETURN tenant;
END $$;

-- How far each tenant's log is on Kafka. It replaces `memory_tenants.published`, whose row every edit keeps locked.
-- That column is not dropped, since a worker of release 0.1.0 may still be running.
CREATE TABLE published_logs (tenant text PRIMARY KEY, revision bigint NOT NULL) WITH (fillfactor = 50);
INSERT INTO published_logs SELECT tenant, published FROM memory_tenants;
CREATE VIEW unpublished_logs AS
SELECT tenant, logs.revision, coalesce(sent.revision, 0) AS published
FROM memory_tenants AS logs LEFT JOIN published_logs AS sent USING (tenant)
WHERE coalesce(sent.revision, 0) < logs.revision;
