-- What was erased. A tombstone holds no text and is never pruned: an old message may arrive at any time.
CREATE TABLE tombstones (
    tenant       text NOT NULL,
    -- The revision of the tenant's memory that the erasure made.
    revision     bigint NOT NULL,
    whole_tenant boolean NOT NULL,
    -- Null unless a user was erased.
    user_id      text,
    memory_ids   text[] NOT NULL,
    -- A message sent up to this time is an old one, and is erased on arrival.
    requested_at timestamptz NOT NULL,
    erased_at    timestamptz NOT NULL,
    PRIMARY KEY (tenant, revision)
);

-- The topic prefix that this database serves. Two deployments would take over each other's team, sweeps and events.
CREATE TABLE deployment (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    prefix   text NOT NULL
);

CREATE TABLE team_versions (
    version  text PRIMARY KEY,
    name     text NOT NULL,
    paths    text[] NOT NULL,
    contents bytea[] NOT NULL,
    CHECK (cardinality(paths) = cardinality(contents))
);

-- The last row is in force.
CREATE TABLE team_activations (
    position     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version      text NOT NULL REFERENCES team_versions,
    cause        text NOT NULL CHECK (cause IN ('deployment', 'command', 'rollback')),
    activated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tasks (
    tenant       text NOT NULL,
    id           text NOT NULL,
    -- Null when any content gets the stored result: after an erasure, or a cancellation that came first.
    digest       bytea,
    user_id      text NOT NULL,
    project      text NOT NULL,
    session      text NOT NULL,
    reply_topic  text NOT NULL,
    -- Every memory that the task read. Erasing one of them erases the task.
    memory_ids   text[] NOT NULL,
    brief        bytea,
    -- The outcome of intake, which needs no lease and so has no row in `steps`.
    opening      bytea NOT NULL,
    result       bytea,
    -- The result's veche.v1.Status.
    status       smallint,
    follows      text NOT NULL DEFAULT '',
    erased       boolean NOT NULL DEFAULT false,
    -- The task ended outside a step, so that no redelivery would publish its result.
    unpublished  boolean NOT NULL DEFAULT false,
    accepted_at  timestamptz NOT NULL,
    ended_at     timestamptz,
    -- When the sweeper should look. Null once nothing is left to do.
    due_at       timestamptz,
    PRIMARY KEY (tenant, id),
    CHECK ((ended_at IS NOT NULL) = (result IS NOT NULL OR erased)),
    CHECK ((ended_at IS NOT NULL) = (status IS NOT NULL)),
    CHECK (ended_at IS NOT NULL AND NOT unpublished OR due_at IS NOT NULL),
    CHECK (NOT erased OR (brief IS NULL AND result IS NULL AND opening = ''))
);
-- Every step reads the brief, and decompressing it would cost more than the step.
ALTER TABLE tasks ALTER brief SET STORAGE EXTERNAL, ALTER result SET STORAGE EXTERNAL;
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_by_age ON tasks (accepted_at);
CREATE INDEX tasks_by_session ON tasks (tenant, session, accepted_at) WHERE session <> '';

-- `steps` and `journal` have no foreign key, which would lock the task's row for every write.
CREATE TABLE steps (
    tenant      text NOT NULL,
    task_id     text NOT NULL,
    role        text NOT NULL,
    round       integer NOT NULL,
    part        integer NOT NULL,
    attempt     integer NOT NULL,
    -- The part whose message started the step. Only that message may run it again or republish it.
    started_by  integer NOT NULL,
    lease       bigint NOT NULL,
    lease_until timestamptz NOT NULL,
    outcome     bytea,
    ended_task  boolean NOT NULL DEFAULT false,
    started_at  timestamptz NOT NULL,
    finished_at timestamptz,
    PRIMARY KEY (tenant, task_id, role, round, part),
    CHECK ((outcome IS NULL) = (finished_at IS NULL))
) WITH (fillfactor = 70);
ALTER TABLE steps ALTER outcome SET STORAGE EXTERNAL;

CREATE TABLE journal (
    tenant  text NOT NULL,
    task_id text NOT NULL,
    role    text NOT NULL,
    round   integer NOT NULL,
    part    integer NOT NULL,
    key     text NOT NULL,
    value   bytea NOT NULL,
    PRIMARY KEY (tenant, task_id, role, round, part, key)
);

-- Whatever stores a task's text holds this shared, and an erasure holds it alone. So each sees all of the other.
CREATE FUNCTION erasure_lock(tenant text) RETURNS bigint
RETURN hashtextextended('erasure of ' || tenant, 0);

CREATE FUNCTION was_erased(_tenant text, _user text, _sent_at timestamptz, _memory_ids text[], _revision bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM tombstones
        WHERE tenant = _tenant
          AND (requested_at >= _sent_at AND (whole_tenant OR user_id = _user)
               OR revision > _revision AND memory_ids && _memory_ids)
    );
END $$;

CREATE FUNCTION erase_task(_tenant text, _id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tasks
    SET erased = true, status = 7, digest = NULL, brief = NULL, opening = '', result = NULL,
        user_id = '', project = '', session = '', memory_ids = '{}',
        unpublished = unpublished OR ended_at IS NULL,
        due_at = CASE WHEN unpublished OR ended_at IS NULL THEN accepted_at END,
        ended_at = coalesce(ended_at, now())
    WHERE tenant = _tenant AND id = _id;
    UPDATE steps SET outcome = '' WHERE tenant = _tenant AND task_id = _id AND outcome IS NOT NULL;
    DELETE FROM journal WHERE tenant = _tenant AND task_id = _id;
END $$;

-- Stores a task unless its id is taken. Returns no content when the caller's own is what was stored.
CREATE FUNCTION accept_task(
    _tenant text, _id text, _digest bytea, _user text, _project text, _session text, _reply_topic text, _follows text,
    _memory_ids text[], _revision bigint, _sent_at timestamptz, _brief bytea, _opening bytea, _result bytea,
    _status smallint, _now timestamptz, _due_at timestamptz,
    OUT is_new boolean, OUT stored tasks
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    IF was_erased(_tenant, _user, _sent_at, _memory_ids, _revision) THEN
        INSERT INTO tasks (tenant, id, user_id, project, session, reply_topic, memory_ids, opening, erased,
                           status, accepted_at, ended_at)
        VALUES (_tenant, _id, '', '', '', _reply_topic, '{}', '', true, 7, _now, _now)
        ON CONFLICT DO NOTHING;
        is_new := false;
    ELSE
        INSERT INTO tasks (tenant, id, digest, user_id, project, session, reply_topic, memory_ids, brief, opening,
                           follows, result, status, accepted_at, ended_at, due_at)
        VALUES (_tenant, _id, _digest, _user, _project, _session, _reply_topic, _memory_ids, _brief, _opening,
                _follows, _result, _status, _now, CASE WHEN _result IS NOT NULL THEN _now END, _due_at)
        ON CONFLICT DO NOTHING;
        is_new := FOUND;
    END IF;
    IF NOT is_new THEN
        SELECT * INTO stored FROM tasks WHERE tenant = _tenant AND id = _id;
    END IF;
END $$;

CREATE FUNCTION outcomes_of(_tenant text, _task_id text) RETURNS bytea[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT outcome FROM steps
        WHERE tenant = _tenant AND task_id = _task_id AND outcome IS NOT NULL
        ORDER BY role = 'writeback', role = 'synthesis', round,
                 array_position(ARRAY['planner', 'specialist', 'critic'], role), part
    );
END $$;

-- The state is one of:
--   leased    the caller is to run the step
--   busy      another holds a live lease
--   stored    the step is finished, and its outcome is to be published again
--   needless  the task has ended, parts are still to arrive, or another part's message looks after the step
CREATE FUNCTION lease_step(
    _tenant text, _task_id text, _role text, _round integer, _part integer,
    _started_by integer, _awaited_parts integer, _lease bigint, _lease_seconds float8, _with_history boolean,
    OUT state text, OUT attempt integer, OUT brief bytea, OUT outcomes bytea[], OUT keys text[], OUT "values" bytea[]
) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    step steps;
    task record;
BEGIN
    -- A lease that a crash loses is simply taken again, so it need not wait for the disk.
    PERFORM set_config('synchronous_commit', 'off', true);
    SELECT * INTO step FROM steps
    WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part;
    state := CASE WHEN step.started_by <> _started_by THEN 'needless' WHEN step.outcome IS NOT NULL THEN 'stored' END;
    IF state IS NOT NULL THEN RETURN; END IF;

    state := 'needless';
    IF _awaited_parts > 0 THEN
        -- A finding is stored before it is published, so the last one to be stored sees them all without a lock.
        PERFORM FROM steps
        WHERE tenant = _tenant AND task_id = _task_id AND role = 'specialist' AND round = _round AND outcome IS NOT NULL
        HAVING count(*) >= _awaited_parts;
        IF NOT FOUND THEN RETURN; END IF;
    END IF;
    SELECT t.brief, t.opening INTO task FROM tasks t
    WHERE tenant = _tenant AND id = _task_id AND NOT erased AND (ended_at IS NULL OR _role = 'writeback');
    IF NOT FOUND THEN RETURN; END IF;

    INSERT INTO steps AS s (tenant, task_id, role, round, part, attempt, started_by, lease, lease_until, started_at)
    VALUES (_tenant, _task_id, _role, _round, _part, 1, _started_by, _lease,
            now() + make_interval(secs => _lease_seconds), now())
    ON CONFLICT (tenant, task_id, role, round, part) DO UPDATE
    SET attempt = s.attempt + 1, lease = _lease, lease_until = excluded.lease_until, started_at = now()
    WHERE s.outcome IS NULL AND s.started_by = _started_by AND (s.lease_until < now() OR s.lease = _lease)
    RETURNING s.attempt INTO attempt;
    IF NOT FOUND THEN
        state := 'busy';
        RETURN;
    END IF;

    state := 'leased';
    brief := task.brief;
    IF _with_history THEN
        outcomes := task.opening || outcomes_of(_tenant, _task_id);
    END IF;
    IF attempt > 1 THEN
        SELECT array_agg(key), array_agg(value) INTO keys, "values" FROM journal
        WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part;
    END IF;
END $$;

-- Whether the task may still store text. Memories that a step read since intake are added to the task's first.
CREATE FUNCTION may_write(_tenant text, _task_id text, _role text, _memory_ids text[], _revision bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    IF _memory_ids <> '{}' THEN
        IF was_erased(_tenant, NULL, 'infinity', _memory_ids, _revision) THEN
            PERFORM erase_task(_tenant, _task_id);
        END IF;
        UPDATE tasks SET memory_ids = ARRAY(SELECT DISTINCT unnest(memory_ids || _memory_ids))
        WHERE tenant = _tenant AND id = _task_id AND NOT erased AND NOT memory_ids @> _memory_ids;
    END IF;
    RETURN EXISTS (
        SELECT FROM tasks
        WHERE tenant = _tenant AND id = _task_id AND NOT erased AND (ended_at IS NULL OR _role = 'writeback')
    );
END $$;

-- The first writer wins. `earlier` is what it stored, when that was not the caller.
CREATE FUNCTION record_entry(
    _tenant text, _task_id text, _role text, _round integer, _part integer,
    _key text, _value bytea, _memory_ids text[], _revision bigint,
    OUT running boolean, OUT earlier bytea
) LANGUAGE plpgsql AS $$
BEGIN
    running := may_write(_tenant, _task_id, _role, _memory_ids, _revision);
    IF NOT running THEN RETURN; END IF;
    INSERT INTO journal VALUES (_tenant, _task_id, _role, _round, _part, _key, _value) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        SELECT value INTO earlier FROM journal
        WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part AND key = _key;
    END IF;
END $$;

-- Stores an outcome, and the task's result if it has one. False when another writer or another ending came first.
CREATE FUNCTION finish_step(
    _tenant text, _task_id text, _role text, _round integer, _part integer, _started_by integer,
    _outcome bytea, _result bytea, _status smallint, _is_last boolean, _memory_ids text[], _revision bigint,
    _now timestamptz
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT may_write(_tenant, _task_id, _role, _memory_ids, _revision) THEN RETURN false; END IF;
    IF _result IS NOT NULL THEN
        PERFORM FROM tasks WHERE tenant = _tenant AND id = _task_id AND ended_at IS NULL FOR NO KEY UPDATE;
        IF NOT FOUND THEN RETURN false; END IF;
    END IF;
    UPDATE steps SET outcome = _outcome, ended_task = _result IS NOT NULL, finished_at = now()
    WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part
      AND started_by = _started_by AND outcome IS NULL;
    IF NOT FOUND THEN RETURN false; END IF;
    IF _result IS NOT NULL OR _is_last THEN
        UPDATE tasks
        SET result = coalesce(result, _result), status = coalesce(status, _status), ended_at = coalesce(ended_at, _now),
            due_at = CASE WHEN NOT _is_last THEN due_at END
        WHERE tenant = _tenant AND id = _task_id;
    END IF;
    RETURN true;
END $$;
