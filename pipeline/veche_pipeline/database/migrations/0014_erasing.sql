-- As `erasure_lock` in shared mode, for a statement in a batch of many tenants: it fails where that would wait.
CREATE FUNCTION unless_erasing(tenant text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock_shared(erasure_lock(tenant)) THEN
        RAISE 'an erasure of this tenant is under way' USING CONSTRAINT = 'unless_erasing', DETAIL = tenant,
            HINT = 'Veche repeats the statement after the erasure.';
    END IF;
    RETURN tenant;
END $$;
