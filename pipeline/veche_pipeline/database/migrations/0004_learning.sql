-- How each typed task went. Reputations and procedures are read off the latest lessons and stored nowhere else, so
-- a lesson that is erased or pruned with its task leaves nothing behind.
CREATE TABLE lessons (
    tenant       text NOT NULL,
    task_id      text NOT NULL,
    number       bigint GENERATED ALWAYS AS IDENTITY,
    type         text NOT NULL,
    team_version text NOT NULL,
    -- It was answered, which means that it passed its gates.
    passed       boolean NOT NULL,
    -- What feedback said. It overrides `passed`.
    correct      boolean,
    -- The agents whose work the result rests on, and those whose work came to nothing. Once for each piece of work.
    finishers    text[] NOT NULL,
    failed       text[] NOT NULL,
    -- The specialists among them, in order.
    path         text[] NOT NULL,
    -- Each memory that a specialist cited, and beside it that specialist.
    cited        text[] NOT NULL,
    cited_by     text[] NOT NULL,
    model_calls  integer NOT NULL,
    cost         float8 NOT NULL,
    -- A veche.v1.Procedure and its form. Null when the plan could serve no other task.
    form         bytea,
    plan         bytea,
    -- The plan came from earlier tasks, and not from the planner's model.
    reused       boolean NOT NULL,
    user_id      text NOT NULL,
    project      text NOT NULL,
    session      text NOT NULL,
    PRIMARY KEY (tenant, task_id),
    FOREIGN KEY (tenant, task_id) REFERENCES tasks ON DELETE CASCADE,
    CHECK ((form IS NULL) = (plan IS NULL) AND cardinality(cited) = cardinality(cited_by))
);
CREATE INDEX lessons_by_age ON lessons (number);
CREATE INDEX lessons_by_type ON lessons (tenant, type, number);
CREATE INDEX lessons_by_form ON lessons (tenant, type, project, form, number) WHERE form IS NOT NULL;

-- The first verdict on each task, typed or not.
CREATE TABLE feedback (
    tenant   text NOT NULL,
    task_id  text NOT NULL,
    correct  boolean NOT NULL,
    given_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, task_id),
    FOREIGN KEY (tenant, task_id) REFERENCES tasks ON DELETE CASCADE
);

-- The activations whose rules have been held against memory.
CREATE TABLE adaptations (
    position bigint PRIMARY KEY REFERENCES team_activations
);

CREATE FUNCTION forget_lesson() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM lessons WHERE tenant = NEW.tenant AND task_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER erasure_reaches_lessons AFTER UPDATE OF erased ON tasks
FOR EACH ROW WHEN (NEW.erased) EXECUTE FUNCTION forget_lesson();

-- Stores the lesson of a task that is about to end. The first one stands.
CREATE FUNCTION note_lesson(
    _tenant text, _task_id text, _type text, _team_version text, _passed boolean, _finishers text[], _failed text[],
    _path text[], _cited text[], _cited_by text[], _model_calls integer, _cost float8, _form bytea, _plan bytea,
    _reused boolean
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    -- The commit that ends the task comes next, and takes this one to the disk with it.
    PERFORM set_config('synchronous_commit', 'off', true);
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    INSERT INTO lessons (tenant, task_id, type, team_version, passed, finishers, failed, path, cited, cited_by,
                         model_calls, cost, form, plan, reused, user_id, project, session)
    SELECT tenant, id, _type, _team_version, _passed, _finishers, _failed, _path, _cited, _cited_by,
           _model_calls, _cost, _form, _plan, _reused, user_id, project, session
    FROM tasks WHERE tenant = _tenant AND id = _task_id AND ended_at IS NULL
    -- An earlier holder of the last step noted its own, and did not get to end the task.
    ON CONFLICT (tenant, task_id) DO UPDATE
    SET (passed, finishers, failed, path, cited, cited_by, model_calls, cost, form, plan, reused)
      = (_passed, _finishers, _failed, _path, _cited, _cited_by, _model_calls, _cost, _form, _plan, _reused);
    RETURN FOUND;
END $$;
