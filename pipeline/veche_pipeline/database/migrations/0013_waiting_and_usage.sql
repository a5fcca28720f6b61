-- A task that must wait has a row in `tasks` with no opening and no result, so that erasure, cancellation and deadlines
-- reach it. When it starts, that row gives way to the one that intake makes.

ALTER TABLE tasks ADD needs_model boolean NOT NULL DEFAULT false;
-- Neither a task that waits nor one that intake ends is ever in it.
CREATE INDEX tasks_running ON tasks (tenant, session) WHERE due_at IS NOT NULL AND opening <> '';

-- A task keeps its place here until what came of its start is published.
CREATE TABLE waiting_tasks (
    number        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant        text NOT NULL,
    id            text NOT NULL,
    need          text NOT NULL CHECK (need IN ('rules', 'roles', 'model')),
    weight        integer NOT NULL,
    -- Tasks of one line start one after another.
    line          bigint,
    commands      text[] NOT NULL,
    follows       text NOT NULL,
    -- From then on it no longer waits for a command or a case that has not arrived.
    patient_until timestamptz NOT NULL,
    blocked_by    text CHECK (blocked_by IN ('session', 'commands', 'case')),
    leased_until  timestamptz NOT NULL DEFAULT '-infinity',
    UNIQUE (id, tenant)
);
CREATE INDEX waiting_tasks_ready ON waiting_tasks (tenant, need, number) WHERE blocked_by IS NULL;
CREATE INDEX waiting_tasks_blocked ON waiting_tasks (number) WHERE blocked_by IS NOT NULL;
CREATE INDEX waiting_tasks_by_line ON waiting_tasks (line, number) WHERE line IS NOT NULL;

-- Whoever sent a task again while it waited, and is not reached by the result that goes to its first sender.
CREATE TABLE further_senders (
    number       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant       text NOT NULL,
    id           text NOT NULL,
    reply_topic  text NOT NULL,
    -- Of the task that they wait for, and their veche.v1.ReturnAddress. Both are null once the task is erased.
    digest       bytea,
    address      bytea,
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE UNIQUE INDEX further_senders_by_task ON further_senders (tenant, id, digest, sha256(address));

CREATE FUNCTION erase_further_senders() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE further_senders SET digest = NULL, address = NULL WHERE tenant = NEW.tenant AND id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER erasure_reaches_further_senders AFTER UPDATE OF erased ON tasks
FOR EACH ROW WHEN (NEW.erased AND NOT OLD.erased) EXECUTE FUNCTION erase_further_senders();

CREATE TABLE tenant_limits (
    tenant           text PRIMARY KEY,
    tasks_per_second float8 CHECK (tasks_per_second > 0),
    cost             float8 CHECK (cost >= 0),
    tokens           bigint CHECK (tokens >= 0),
    per              text NOT NULL CHECK (per IN ('day', 'month')),
    -- A token bucket, which starts full.
    starts           float8 NOT NULL DEFAULT 0,
    refilled_at      timestamptz NOT NULL DEFAULT 'epoch'
);

-- Counts only, so they outlast retention and erasure. Days are in UTC.
CREATE TABLE usage_days (
    tenant        text NOT NULL,
    day           date NOT NULL,
    team          text NOT NULL,
    tasks         bigint NOT NULL DEFAULT 0,
    model_tasks   bigint NOT NULL DEFAULT 0,
    model_calls   bigint NOT NULL DEFAULT 0,
    input_tokens  bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    cost          float8 NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, day, team)
);
-- Workers only append here, so none waits for another's lock on a day. The sweeper moves the entries to their days.
CREATE TABLE usage_entries (LIKE usage_days INCLUDING DEFAULTS);
CREATE VIEW usage AS SELECT * FROM usage_days UNION ALL SELECT * FROM usage_entries;

CREATE FUNCTION note_ending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO usage_entries (tenant, day, team, tasks, model_tasks)
    VALUES (NEW.tenant, (NEW.ended_at AT TIME ZONE 'UTC')::date, NEW.team, 1, NEW.needs_model::integer);
    IF OLD.opening = '' THEN
        DELETE FROM waiting_tasks WHERE tenant = NEW.tenant AND id = NEW.id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER note_ending AFTER UPDATE OF ended_at ON tasks
FOR EACH ROW WHEN (OLD.ended_at IS NULL AND NEW.ended_at IS NOT NULL) EXECUTE FUNCTION note_ending();

-- Those that intake ends. A task that was cancelled before it came has no brief, and does not count.
CREATE FUNCTION note_decided() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO usage_entries (tenant, day, team, tasks)
    SELECT tenant, (accepted_at AT TIME ZONE 'UTC')::date, team, count(*) FROM accepted
    WHERE result IS NOT NULL AND brief IS NOT NULL GROUP BY 1, 2, 3;
    RETURN NULL;
END $$;
CREATE TRIGGER note_decided AFTER INSERT ON tasks REFERENCING NEW TABLE AS accepted
FOR EACH STATEMENT EXECUTE FUNCTION note_decided();

CREATE FUNCTION session_line(tenant text, user_id text, project text, session text) RETURNS bigint IMMUTABLE
RETURN CASE WHEN session <> '' THEN
    hashtextextended(session, hashtextextended(project, hashtextextended(user_id, hashtextextended(tenant, 0))))
END;

-- What must come before the task at this place, or null. It is stable, so it sees a starting task in one state or the other.
CREATE FUNCTION blocker(
    _tenant text, _number bigint, _line bigint, _session text, _commands text[], _follows text, _patient boolean,
    _now timestamptz, OUT reason text
) LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF _line IS NOT NULL THEN
        IF EXISTS (SELECT FROM waiting_tasks WHERE line = _line AND number < _number) OR EXISTS (
            SELECT FROM tasks
            WHERE tenant = _tenant AND session = _session AND due_at IS NOT NULL AND opening <> ''
              AND session_line(tenant, user_id, project, session) = _line
              -- The next turn should find what writeback stores, but a stuck writeback must not stop the session.
              AND (ended_at IS NULL OR NOT unpublished AND ended_at > _now - interval '30 seconds')
        ) THEN
            reason := 'session';
            RETURN;
        END IF;
    END IF;
    IF _patient AND _commands <> '{}' THEN
        IF EXISTS (
            SELECT FROM unnest(_commands) AS wanted
            WHERE NOT EXISTS (SELECT FROM memory_commands WHERE tenant = _tenant AND id = wanted AND complete)
        ) THEN
            reason := 'commands';
            RETURN;
        END IF;
    END IF;
    IF _follows <> '' THEN
        IF coalesce((SELECT ended_at IS NULL FROM tasks WHERE tenant = _tenant AND id = _follows), _patient) THEN
            reason := 'case';
        END IF;
    END IF;
END $$;

-- A waiting task gives way to its own content. One that was rejected as it started has no digest, and gives way to any.
CREATE FUNCTION gives_way(task tasks, content bytea) RETURNS boolean IMMUTABLE
RETURN task.ended_at IS NULL AND task.opening = '' AND coalesce(task.digest = content, true);

DROP FUNCTION accept_task;

-- Stores a task unless its id is taken. Returns no content when the caller's own is what was stored.
-- Only its own start replaces a waiting task, since another sender's copy would lose the first one's return address.
CREATE FUNCTION accept_task(
    _tenant text, _id text, _digest bytea, _user text, _project text, _session text, _reply_topic text, _follows text,
    _memory_ids text[], _turns text[], _revision bigint, _sent_at timestamptz, _brief bytea, _opening bytea,
    _result bytea, _status smallint, _now timestamptz, _due_at timestamptz, _team text DEFAULT 'default',
    _needs_model boolean DEFAULT false, _has_waited boolean DEFAULT false,
    OUT is_new boolean, OUT stored tasks
) LANGUAGE plpgsql AS $$
DECLARE
    is_erased boolean;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    is_erased := was_erased(_tenant, _user, _sent_at, _memory_ids, _revision) OR any_erased(_tenant, _turns);
    LOOP
        IF is_erased THEN
            INSERT INTO tasks (tenant, id, user_id, project, session, reply_topic, memory_ids, opening, erased,
                               status, accepted_at, ended_at, team)
            VALUES (_tenant, _id, '', '', '', _reply_topic, '{}', '', true, 7, _now, _now, _team)
            ON CONFLICT DO NOTHING;
        ELSE
            INSERT INTO tasks (tenant, id, digest, user_id, project, session, reply_topic, memory_ids, brief, opening,
                               follows, result, status, accepted_at, ended_at, due_at, team, needs_model)
            VALUES (_tenant, _id, _digest, _user, _project, _session, _reply_topic, _memory_ids, _brief, _opening,
                    _follows, _result, _status, _now, CASE WHEN _result IS NOT NULL THEN _now END, _due_at, _team,
                    _needs_model)
            ON CONFLICT DO NOTHING;
        END IF;
        is_new := FOUND AND NOT is_erased;
        EXIT WHEN is_new;
        DELETE FROM tasks
        WHERE tenant = _tenant AND id = _id AND gives_way(tasks, CASE WHEN _has_waited THEN _digest ELSE '' END);
        CONTINUE WHEN FOUND;
        SELECT * INTO stored FROM tasks WHERE tenant = _tenant AND id = _id;
        EXIT WHEN FOUND;
    END LOOP;
END $$;

CREATE TYPE task_row AS (
    tenant text, id text, digest bytea, user_id text, project text, session text, reply_topic text, follows text,
    memory_ids text[], turns text[], revision bigint, sent_at timestamptz, brief bytea, opening bytea, result bytea,
    status smallint, now timestamptz, due_at timestamptz, team text, needs_model boolean
);

-- Stores those of one tenant's tasks that `accept_task` would store at once, and returns their ids.
CREATE FUNCTION accept_new_tasks(_tenant text, _rows task_row[], OUT ids text[]) LANGUAGE plpgsql AS $$
BEGIN
    -- Other tenants' tasks share this transaction, and must not wait for this one's erasure.
    IF NOT pg_try_advisory_xact_lock_shared(erasure_lock(_tenant)) THEN
        ids := '{}';
        RETURN;
    END IF;
    WITH stored AS (
        INSERT INTO tasks (tenant, id, digest, user_id, project, session, reply_topic, memory_ids, brief, opening,
                           follows, result, status, accepted_at, ended_at, due_at, team, needs_model)
        SELECT _tenant, id, digest, user_id, project, session, reply_topic, memory_ids, brief, opening,
               follows, result, status, now, CASE WHEN result IS NOT NULL THEN now END, due_at, team, needs_model
        FROM unnest(_rows)
        WHERE NOT (was_erased(_tenant, user_id, sent_at, memory_ids, revision) OR any_erased(_tenant, turns))
        ON CONFLICT DO NOTHING
        RETURNING id
    )
    SELECT coalesce(array_agg(id), '{}') INTO ids FROM stored;
END $$;
