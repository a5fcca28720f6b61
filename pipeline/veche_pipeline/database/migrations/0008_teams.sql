-- Several teams in one database. The team that was there is called 'default'.

-- Who activated it. Empty in rows of release 0.1.0.
ALTER TABLE team_activations ADD actor text NOT NULL DEFAULT '';

-- The further teams. They are kept apart, since a worker of release 0.1.0 takes the last row of `team_activations`
-- for its team. A team's last row is in force.
CREATE TABLE named_activations (
    position     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    team         text NOT NULL CHECK (team NOT IN ('', 'default')),
    -- For a retirement, the version that was in force until then.
    version      text NOT NULL REFERENCES team_versions,
    cause        text NOT NULL CHECK (cause IN ('deployment', 'command', 'rollback', 'retirement')),
    actor        text NOT NULL,
    activated_at timestamptz NOT NULL DEFAULT now(),
    -- Its rules have been held against memory.
    adapted      boolean NOT NULL DEFAULT false
);
CREATE INDEX named_activations_by_team ON named_activations (team, position);

CREATE VIEW activations AS
SELECT position, 'default' AS team, version, cause, actor, activated_at,
       EXISTS (SELECT FROM adaptations WHERE adaptations.position = team_activations.position) AS adapted
FROM team_activations
UNION ALL
SELECT position, team, version, cause, actor, activated_at, adapted FROM named_activations;

CREATE VIEW teams_in_force AS
SELECT * FROM (SELECT DISTINCT ON (team) * FROM activations ORDER BY team, position DESC) AS latest
WHERE cause <> 'retirement';

ALTER TABLE tasks ADD team text NOT NULL DEFAULT 'default';
ALTER TABLE lessons ADD team text NOT NULL DEFAULT 'default';

-- The teams that a key may use. Empty means all.
ALTER TABLE api_keys ADD teams text[] NOT NULL DEFAULT '{}';

-- The topics that the worker that started last lets inputs use. Empty means those of the deployed teams.
ALTER TABLE deployment ADD input_topics text[] NOT NULL DEFAULT '{}', ADD input_results_topics text[] NOT NULL DEFAULT '{}';

-- Not dropped, since a worker of release 0.1.0 may be inside it, waiting for `tasks`, and would fail its task.
ALTER FUNCTION accept_task RENAME TO accept_task_of_first_release;

-- Stores a task unless its id is taken. Returns no content when the caller's own is what was stored.
CREATE FUNCTION accept_task(
    _tenant text, _id text, _digest bytea, _user text, _project text, _session text, _reply_topic text, _follows text,
    _memory_ids text[], _turns text[], _revision bigint, _sent_at timestamptz, _brief bytea, _opening bytea,
    _result bytea, _status smallint, _now timestamptz, _due_at timestamptz, _team text DEFAULT 'default',
    OUT is_new boolean, OUT stored tasks
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(erasure_lock(_tenant));
    IF was_erased(_tenant, _user, _sent_at, _memory_ids, _revision) OR any_erased(_tenant, _turns) THEN
        INSERT INTO tasks (tenant, id, user_id, project, session, reply_topic, memory_ids, opening, erased,
                           status, accepted_at, ended_at, team)
        VALUES (_tenant, _id, '', '', '', _reply_topic, '{}', '', true, 7, _now, _now, _team)
        ON CONFLICT DO NOTHING;
        is_new := false;
    ELSE
        INSERT INTO tasks (tenant, id, digest, user_id, project, session, reply_topic, memory_ids, brief, opening,
                           follows, result, status, accepted_at, ended_at, due_at, team)
        VALUES (_tenant, _id, _digest, _user, _project, _session, _reply_topic, _memory_ids, _brief, _opening,
                _follows, _result, _status, _now, CASE WHEN _result IS NOT NULL THEN _now END, _due_at, _team)
        ON CONFLICT DO NOTHING;
        is_new := FOUND;
    END IF;
    IF NOT is_new THEN
        SELECT * INTO stored FROM tasks WHERE tenant = _tenant AND id = _id;
    END IF;
END $$;
