-- A version that decides a team's tasks beside the one in force, with no effects.
CREATE TABLE shadows (
    team        text PRIMARY KEY,
    -- Each start gets a new one, so that no comparison is put down to a later shadow.
    id          bigint GENERATED ALWAYS AS IDENTITY,
    version     text NOT NULL REFERENCES team_versions,
    actor       text NOT NULL,
    model_calls boolean NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT now()
);

-- One row for each task that was accepted while its team had a shadow.
CREATE TABLE shadow_runs (
    tenant      text NOT NULL,
    task_id     text NOT NULL,
    number      bigint GENERATED ALWAYS AS IDENTITY,
    -- No foreign key, or the end of a shadow could hold up or fail the acceptance of a task.
    shadow      bigint NOT NULL,
    outcome     text NOT NULL DEFAULT 'waiting' CHECK (outcome IN ('waiting', 'same', 'different', 'skipped')),
    attempt     integer NOT NULL DEFAULT 0,
    lease_until timestamptz NOT NULL DEFAULT '-infinity',
    compared_at timestamptz,
    -- Why it was skipped, in fixed words.
    reason      text NOT NULL DEFAULT '',
    -- The parts of the decision that differ, and the shadow's veche.v1.Result.
    changes     text[] NOT NULL DEFAULT '{}',
    result      bytea,
    -- What the shadow read. Erasing one of these deletes the row, and leaves the live task alone.
    memory_ids  text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (tenant, task_id),
    FOREIGN KEY (tenant, task_id) REFERENCES tasks ON DELETE CASCADE,
    CHECK ((outcome = 'different') = (result IS NOT NULL))
);
CREATE INDEX shadow_runs_waiting ON shadow_runs (number) WHERE outcome = 'waiting';
CREATE INDEX shadow_runs_different ON shadow_runs (tenant, number) WHERE outcome = 'different';

CREATE FUNCTION queue_for_shadow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO shadow_runs (tenant, task_id, shadow)
    SELECT accepted.tenant, accepted.id, shadows.id FROM accepted JOIN shadows USING (team)
    -- A task with neither is waiting, and is inserted again when it starts.
    WHERE brief IS NOT NULL AND (result IS NOT NULL OR opening <> '');
    RETURN NULL;
END $$;
CREATE TRIGGER queue_for_shadow AFTER INSERT ON tasks REFERENCING NEW TABLE AS accepted
FOR EACH STATEMENT EXECUTE FUNCTION queue_for_shadow();

CREATE FUNCTION forget_shadow_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM shadow_runs WHERE tenant = NEW.tenant AND task_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER erasure_reaches_shadow_runs AFTER UPDATE OF erased ON tasks
FOR EACH ROW WHEN (NEW.erased) EXECUTE FUNCTION forget_shadow_run();

CREATE FUNCTION forget_shadow_readers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM shadow_runs WHERE tenant = NEW.tenant AND outcome = 'different' AND memory_ids && NEW.memory_ids;
    RETURN NULL;
END $$;
CREATE TRIGGER erasure_reaches_shadow_readers AFTER INSERT ON tombstones
FOR EACH ROW EXECUTE FUNCTION forget_shadow_readers();

CREATE FUNCTION record_shadow_run(
    _tenant text, _task_id text, _shadow bigint, _outcome text, _reason text, _changes text[], _result bytea,
    _memory_ids text[], _revision bigint
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    IF was_erased(_tenant, NULL, 'infinity', _memory_ids, _revision) THEN
        DELETE FROM shadow_runs WHERE tenant = _tenant AND task_id = _task_id;
        RETURN false;
    END IF;
    UPDATE shadow_runs
    SET outcome = _outcome, reason = _reason, changes = _changes, result = _result, memory_ids = _memory_ids,
        compared_at = now()
    WHERE tenant = _tenant AND task_id = _task_id AND shadow = _shadow AND outcome = 'waiting';
    RETURN FOUND;
END $$;

-- A shadow ends when its own version comes into force, and when its team is retired.
CREATE FUNCTION activate_team(_team text, _version text, _cause text, _actor text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF _team = 'default' THEN
        INSERT INTO team_activations (version, cause, actor) VALUES (_version, _cause, _actor);
    ELSE
        INSERT INTO named_activations (team, version, cause, actor) VALUES (_team, _version, _cause, _actor);
    END IF;
    DELETE FROM shadows WHERE team = _team AND (version = _version OR _cause = 'retirement');
END $$;

-- The team whose policy says how long a memory is kept. Empty means the default team.
ALTER TABLE memories ADD team text NOT NULL DEFAULT '';

-- A lesson belongs to the team of its task.
CREATE FUNCTION name_team_of_lesson() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SELECT team INTO NEW.team FROM tasks WHERE tenant = NEW.tenant AND id = NEW.task_id;
    RETURN NEW;
END $$;
CREATE TRIGGER name_team_of_lesson BEFORE INSERT ON lessons FOR EACH ROW EXECUTE FUNCTION name_team_of_lesson();
