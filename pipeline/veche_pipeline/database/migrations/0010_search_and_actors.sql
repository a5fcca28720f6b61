-- With this, the API vouches to the workers for who sent a message. One row.
CREATE TABLE voucher_secret (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret   bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
);
INSERT INTO voucher_secret DEFAULT VALUES;

-- Null if release 0.1.0 stored it, or once the task is erased, since people rate their own tasks too.
ALTER TABLE feedback ADD COLUMN actor text;

CREATE FUNCTION erase_feedback_actor() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE feedback SET actor = NULL WHERE tenant = OLD.tenant AND task_id = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER feedback_erased AFTER UPDATE OF erased ON tasks
FOR EACH ROW WHEN (NEW.erased AND NOT OLD.erased) EXECUTE FUNCTION erase_feedback_actor();

-- The search index. `veche serve` fills it, so that no worker pays for it. Triggers empty it, so that erasure and
-- retention reach it from a worker of any release.
CREATE TABLE search_entries (
    -- A task's time of acceptance in microseconds, or a memory's revision.
    position  bigint NOT NULL,
    -- The veche.v1.Sensitivity that a caller needs for its content.
    clearance smallint NOT NULL,
    kind      text NOT NULL CHECK (kind IN ('task', 'memory')),
    tenant    text NOT NULL,
    id        text NOT NULL,
    -- A digest of each of its words, and of each value that a filter can name.
    terms     tsvector NOT NULL,
    -- Of a task: the rules in its proofs.
    rules     text[],
    PRIMARY KEY (tenant, kind, id)
);
-- The condition always holds. It keeps a plan made while the table was small from finding an id through here.
CREATE INDEX search_entries_in_order ON search_entries (tenant, kind, position, id) WHERE position > -1;
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX search_entries_by_term ON search_entries USING gin (terms) WITH (gin_pending_list_limit = 1024);

-- Tasks that are new, or have ended or been followed since they were indexed. A task may be here twice.
CREATE TABLE unindexed_tasks (
    accepted_at timestamptz NOT NULL,
    tenant      text NOT NULL,
    id          text NOT NULL
);

-- Memory needs no queue, since a tenant's revisions commit in order.
CREATE TABLE indexed_revisions (
    tenant   text PRIMARY KEY,
    revision bigint NOT NULL
);

-- The indexer holds this alone, and whatever removes content holds it shared. So no removed word is indexed late.
CREATE FUNCTION search_lock(tenant text) RETURNS bigint
RETURN hashtextextended('search index of ' || tenant, 0);

CREATE FUNCTION queue_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unindexed_tasks VALUES (NEW.accepted_at, NEW.tenant, NEW.id);
    RETURN NULL;
END $$;

CREATE FUNCTION queue_all_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unindexed_tasks SELECT accepted_at, tenant, id FROM accepted;
    RETURN NULL;
END $$;

CREATE FUNCTION remove_from_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(search_lock(OLD.tenant));
    DELETE FROM search_entries WHERE tenant = OLD.tenant AND kind = TG_ARGV[0] AND id = OLD.id;
    IF TG_OP = 'DELETE' AND TG_ARGV[0] = 'task' THEN
        DELETE FROM unindexed_tasks WHERE tenant = OLD.tenant AND accepted_at = OLD.accepted_at AND id = OLD.id;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER search_accepted AFTER INSERT ON tasks REFERENCING NEW TABLE AS accepted
FOR EACH STATEMENT EXECUTE FUNCTION queue_all_for_search();
CREATE TRIGGER search_ended AFTER UPDATE OF status, followed_by ON tasks
FOR EACH ROW WHEN ((NEW.status, NEW.followed_by) IS DISTINCT FROM (OLD.status, OLD.followed_by))
EXECUTE FUNCTION queue_for_search();
CREATE TRIGGER search_erased AFTER UPDATE OF erased ON tasks
FOR EACH ROW WHEN (NEW.erased AND NOT OLD.erased) EXECUTE FUNCTION remove_from_search('task');
-- A waiting task's row is only replaced as it starts, which must not wait for the indexer. Retention takes none so early.
CREATE TRIGGER search_pruned AFTER DELETE ON tasks
FOR EACH ROW WHEN (NOT (OLD.ended_at IS NULL AND OLD.opening = '' AND OLD.due_at > now()))
EXECUTE FUNCTION remove_from_search('task');

CREATE TRIGGER search_erased AFTER UPDATE OF id ON memories
FOR EACH ROW WHEN (NEW.id IS NULL AND OLD.id IS NOT NULL) EXECUTE FUNCTION remove_from_search('memory');
CREATE TRIGGER search_pruned AFTER DELETE ON memories
FOR EACH ROW WHEN (OLD.id IS NOT NULL AND NOT OLD.task_episode) EXECUTE FUNCTION remove_from_search('memory');

INSERT INTO unindexed_tasks SELECT accepted_at, tenant, id FROM tasks;
CREATE INDEX unindexed_tasks_by_age ON unindexed_tasks (tenant, accepted_at);
