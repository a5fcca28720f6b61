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
