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
    -- The latest holder's token. No other may store anything.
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
        -- The first bound is for the index.
        WHERE tenant = _tenant AND greatest(requested_at, erased_at) >= _sent_at
          AND requested_at >= _sent_at AND (whole_tenant OR user_id = _user)
    ) OR _memory_ids <> '{}' AND EXISTS (
        SELECT FROM tombstones WHERE tenant = _tenant AND revision > _revision AND memory_ids && _memory_ids
    );
END $$;

CREATE FUNCTION any_erased(_tenant text, _task_ids text[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF _task_ids = '{}' THEN RETURN false; END IF;
    RETURN EXISTS (SELECT FROM tasks WHERE tenant = _tenant AND id = ANY(_task_ids) AND erased);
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
    _memory_ids text[], _turns text[], _revision bigint, _sent_at timestamptz, _brief bytea, _opening bytea,
    _result bytea, _status smallint, _now timestamptz, _due_at timestamptz,
    OUT is_new boolean, OUT stored tasks
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    IF was_erased(_tenant, _user, _sent_at, _memory_ids, _revision) OR any_erased(_tenant, _turns) THEN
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

-- Whether a task in this state still has use for a step of this role. Only writeback follows the result.
CREATE FUNCTION may_run(role text, erased boolean, ended_at timestamptz) RETURNS boolean IMMUTABLE
RETURN NOT erased AND (ended_at IS NULL OR role = 'writeback');

-- Sorts a task's steps as they follow each other.
CREATE FUNCTION step_order(role text, round integer, part integer) RETURNS integer[] IMMUTABLE
RETURN CASE role
    WHEN 'planner' THEN ARRAY[0, round, 0, part]
    WHEN 'specialist' THEN ARRAY[0, round, 1, part]
    WHEN 'critic' THEN ARRAY[0, round, 2, part]
    WHEN 'synthesis' THEN ARRAY[1, round, 0, part]
    ELSE ARRAY[2, round, 0, part]
END;

CREATE FUNCTION outcomes_of(_tenant text, _task_id text) RETURNS bytea[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT outcome FROM steps WHERE tenant = _tenant AND task_id = _task_id AND outcome IS NOT NULL
        ORDER BY step_order(role, round, part)
    );
END $$;

-- Each as role/round/part.
CREATE FUNCTION finished_steps(_tenant text, _task_id text) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT concat_ws('/', role, round, part) FROM steps
        WHERE tenant = _tenant AND task_id = _task_id AND outcome IS NOT NULL
    );
END $$;

-- The state is one of:
--   leased    the caller is to run the step
--   busy      another holds a live lease
--   stored    the step is finished, and its outcome is to be published again
--   needless  the task has ended
CREATE FUNCTION lease_step(
    _tenant text, _task_id text, _role text, _round integer, _part integer,
    _lease bigint, _lease_seconds float8, _with_history boolean,
    OUT state text, OUT attempt integer, OUT brief bytea, OUT outcomes bytea[], OUT keys text[], OUT "values" bytea[]
) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    task record;
    is_running boolean;
    until timestamptz := clock_timestamp() + make_interval(secs => _lease_seconds);
BEGIN
    SELECT t.brief, t.opening INTO task FROM tasks t
    WHERE tenant = _tenant AND id = _task_id AND may_run(_role, erased, ended_at);
    is_running := FOUND;
    IF is_running THEN
        INSERT INTO steps AS s (tenant, task_id, role, round, part, attempt, lease, lease_until, started_at)
        VALUES (_tenant, _task_id, _role, _round, _part, 1, _lease, until, now())
        ON CONFLICT (tenant, task_id, role, round, part) DO UPDATE
        SET attempt = s.attempt + (s.lease <> _lease)::integer, lease = _lease, lease_until = until, started_at = now()
        -- Each further holder gets one more lease's grace. Or overloaded workers would take a step back and forth.
        WHERE s.outcome IS NULL
          AND (s.lease_until + make_interval(secs => (s.attempt - 1) * _lease_seconds) < now() OR s.lease = _lease)
        RETURNING s.attempt INTO attempt;
    END IF;
    IF attempt IS NULL THEN
        PERFORM FROM steps
        WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part
          AND outcome IS NOT NULL;
        state := CASE WHEN FOUND THEN 'stored' WHEN is_running THEN 'busy' ELSE 'needless' END;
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

-- Stores a step's new journal entries, with its outcome and the task's result if it has come that far.
-- Nothing is stored once the task has ended or the lease has passed to another.
CREATE FUNCTION save_step(
    _tenant text, _task_id text, _role text, _round integer, _part integer, _lease bigint,
    _keys text[], _values bytea[], _memory_ids text[], _revision bigint,
    _outcome bytea, _result bytea, _status smallint, _is_last boolean, _now timestamptz,
    OUT stored boolean, OUT finished text[]
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    -- Memories that the step read since intake join the task's, so that a later erasure finds it.
    IF _memory_ids <> '{}' THEN
        IF was_erased(_tenant, NULL, 'infinity', _memory_ids, _revision) THEN
            PERFORM erase_task(_tenant, _task_id);
        END IF;
        UPDATE tasks SET memory_ids = ARRAY(SELECT DISTINCT unnest(memory_ids || _memory_ids))
        WHERE tenant = _tenant AND id = _task_id AND NOT erased AND NOT memory_ids @> _memory_ids;
    END IF;

    -- The task's lock makes one ending the first, and one specialist of a round the last.
    PERFORM FROM tasks
    WHERE tenant = _tenant AND id = _task_id AND may_run(_role, erased, ended_at)
    FOR NO KEY UPDATE;
    IF FOUND THEN
        UPDATE steps
        SET outcome = _outcome, ended_task = _result IS NOT NULL,
            finished_at = CASE WHEN _outcome IS NOT NULL THEN now() END
        WHERE tenant = _tenant AND task_id = _task_id AND role = _role AND round = _round AND part = _part
          AND lease = _lease AND outcome IS NULL;
    END IF;
    stored := FOUND;
    IF NOT stored THEN RETURN; END IF;

    FOR n IN 1 .. cardinality(_keys) LOOP
        INSERT INTO journal VALUES (_tenant, _task_id, _role, _round, _part, _keys[n], _values[n]) ON CONFLICT DO NOTHING;
    END LOOP;
    IF _result IS NOT NULL OR _is_last THEN
        UPDATE tasks
        SET result = coalesce(result, _result), status = coalesce(status, _status), ended_at = coalesce(ended_at, _now),
            due_at = CASE WHEN NOT _is_last THEN due_at END
        WHERE tenant = _tenant AND id = _task_id;
    END IF;
    IF _role = 'specialist' THEN
        finished := finished_steps(_tenant, _task_id);
    END IF;
END $$;
