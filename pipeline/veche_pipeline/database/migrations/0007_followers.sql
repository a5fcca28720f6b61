-- A case has one follower at a time. veche.v1.Status: 3 escalated, 4 failed, 6 cancelled, 7 erased.

-- The task that has taken over this one's case. An escalation is open while it is null.
ALTER TABLE tasks ADD followed_by text;

UPDATE tasks SET followed_by = first.id
FROM (
    SELECT DISTINCT ON (tenant, follows) tenant, follows, id FROM tasks
    WHERE follows <> '' AND (status IS NULL OR status NOT IN (4, 6))
    ORDER BY tenant, follows, accepted_at
) AS first
WHERE (tasks.tenant, tasks.id) = (first.tenant, first.follows);

-- The lock on the followed row lets one of two racing followers in, and the other is not stored at all.
CREATE FUNCTION take_over_case() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    inherited text[];
BEGIN
    UPDATE tasks SET followed_by = CASE WHEN NEW.status IS DISTINCT FROM 4 THEN NEW.id END
    WHERE tenant = NEW.tenant AND id = NEW.follows AND status IN (3, 4) AND followed_by IS NULL
    RETURNING memory_ids INTO inherited;
    IF NOT FOUND THEN
        RAISE check_violation USING MESSAGE = 'the case is not open', CONSTRAINT = 'case_is_open';
    END IF;
    -- The follower holds the case's words, so whatever erases the case must erase it too.
    UPDATE tasks SET memory_ids = ARRAY(SELECT DISTINCT unnest(memory_ids || inherited))
    WHERE tenant = NEW.tenant AND id = NEW.id AND NOT memory_ids @> inherited;
    RETURN NULL;
END $$;

CREATE TRIGGER take_over_case AFTER INSERT ON tasks
FOR EACH ROW WHEN (NEW.follows <> '') EXECUTE FUNCTION take_over_case();

CREATE FUNCTION reopen_case() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tasks SET followed_by = NULL WHERE tenant = NEW.tenant AND id = NEW.follows AND followed_by = NEW.id;
    RETURN NULL;
END $$;

-- A follower that is erased after its result has still decided the case.
CREATE TRIGGER reopen_case AFTER UPDATE OF status ON tasks
FOR EACH ROW WHEN (NEW.follows <> '' AND OLD.status IS NULL AND NEW.status IN (4, 6, 7)) EXECUTE FUNCTION reopen_case();
