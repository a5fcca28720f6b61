-- Makes the ledger forget a step and its task's result whenever a message comes again, as if there were no ledger.
ALTER FUNCTION lease_step RENAME TO real_lease_step;
CREATE FUNCTION lease_step(
    _tenant text, _task_id text, _role text, _round integer, _part integer,
    _lease bigint, _lease_seconds float8, _with_history boolean,
    OUT state text, OUT attempt integer, OUT brief bytea, OUT outcomes bytea[], OUT keys text[], OUT "values" bytea[]
) LANGUAGE sql AS $$
    WITH forgotten AS (
        DELETE FROM steps
        WHERE (tenant, task_id, role, round, part) = (_tenant, _task_id, _role, _round, _part) AND outcome IS NOT NULL
        RETURNING true
    )
    UPDATE tasks SET result = NULL, status = NULL, ended_at = NULL, due_at = now() + interval '1 minute'
    WHERE tenant = _tenant AND id = _task_id AND NOT erased AND _role <> 'writeback' AND EXISTS (SELECT FROM forgotten);
    DELETE FROM journal WHERE (tenant, task_id, role, round, part) = (_tenant, _task_id, _role, _round, _part)
        AND NOT EXISTS (
            SELECT FROM steps WHERE (tenant, task_id, role, round, part) = (_tenant, _task_id, _role, _round, _part)
        );
    SELECT * FROM real_lease_step(_tenant, _task_id, _role, _round, _part, _lease, _lease_seconds, _with_history);
$$;
CREATE OR REPLACE FUNCTION finished_steps(_tenant text, _task_id text) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT concat_ws('/', role, round, part) FROM steps
        WHERE tenant = _tenant AND task_id = _task_id AND outcome IS NOT NULL AND role = 'specialist'
    )
$$;
