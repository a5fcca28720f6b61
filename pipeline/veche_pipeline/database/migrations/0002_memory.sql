-- Which embedder made the vectors. One row.
CREATE TABLE memory_store (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Names the Qdrant collection. A reindex draws a new one, which leaves every old view behind.
    generation uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Null until the first vector is stored.
    embedder   text,
    reindexing boolean NOT NULL DEFAULT false
);
INSERT INTO memory_store DEFAULT VALUES;

-- Every change to a tenant's memory holds this row's lock, so revisions commit in order.
CREATE TABLE memory_tenants (
    tenant    text PRIMARY KEY,
    revision  bigint NOT NULL DEFAULT 0,
    -- The log is on Kafka up to here.
    published bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- How far a view must follow the log to be current for one scope. Task episodes leave it alone.
CREATE TABLE memory_scopes (
    -- A digest of tenant, user, project and session.
    scope             text PRIMARY KEY,
    revision          bigint NOT NULL,
    -- The last change to a constraint or a memory with triples. Zero if there was none.
    standing_revision bigint NOT NULL
);

-- Everything about a memory that a statement filters on. `body` is the truth, and the rest derives from it.
CREATE TYPE memory_row AS (
    tenant       text,
    id           text,
    scope        text,
    user_id      text,
    task_id      text,
    revision     bigint,
    status       smallint,
    kind         smallint,
    task_episode boolean,
    standing     boolean,
    flagged      boolean,
    fingerprint  bytea,
    wording      bytea,
    slot         bytea,
    thread       bigint,
    position     integer,
    parents      text[],
    individuals  text[],
    confidence   real,
    confirmed_at timestamptz,
    changed_at   timestamptz,
    expires_at   timestamptz,
    body         bytea,
    vector       bytea,
    embedder     text
);

-- Each memory as it stands now. Its text never changes. Erasure leaves a husk, without id or content, from which
-- the views learn to drop it.
CREATE TABLE memories (
    tenant       text NOT NULL,
    id           text,
    scope        text NOT NULL,
    user_id      text,
    task_id      text,
    -- Of its latest change.
    revision     bigint NOT NULL,
    -- veche.v1.MemoryStatus: 1 active, 2 pending, 3 duplicate, 4 superseded, 6 retracted, 7 archived, 8 erased.
    status       smallint NOT NULL,
    -- veche.v1.Kind.
    kind         smallint NOT NULL,
    -- Veche wrote it to summarise a task. It has no vector and is never selected.
    task_episode boolean NOT NULL,
    -- A constraint, or a memory with triples: views hold these whole.
    standing     boolean NOT NULL,
    flagged      boolean NOT NULL,
    -- Digests: of the record as it was sent, of its scope, kind and words, and of its scope and key.
    fingerprint  bytea,
    wording      bytea,
    slot         bytea,
    -- A digest of its scope and thread. A duplicate, or a memory without a thread, is a thread of one.
    -- With the position, it names the memory in the views.
    thread       bigint NOT NULL,
    position     integer NOT NULL,
    -- The memories that it derives from or is a version of. Null rather than empty.
    parents      text[],
    -- Those that its triples name. Null rather than empty.
    individuals  text[],
    confidence   real NOT NULL,
    confirmed_at timestamptz NOT NULL,
    changed_at   timestamptz NOT NULL,
    expires_at   timestamptz,
    -- A veche.v1.Memory.
    body         bytea,
    -- Little-endian half floats.
    vector       bytea,
    embedder     text,
    -- The auditor has looked at it in its present status.
    audited      boolean NOT NULL DEFAULT false,
    UNIQUE (tenant, id),
    CHECK ((status = 8) = (body IS NULL) AND (status = 8) = (id IS NULL))
);
CREATE INDEX memories_to_follow ON memories (scope, revision) WHERE NOT task_episode;
CREATE INDEX memories_standing ON memories (scope, revision) WHERE standing;
CREATE INDEX memories_by_thread ON memories (thread, position) WHERE NOT task_episode;
CREATE INDEX memories_by_wording ON memories (wording) WHERE status IN (1, 2) AND NOT task_episode;
CREATE INDEX memories_by_parent ON memories USING gin (parents) WHERE parents IS NOT NULL AND NOT task_episode;
CREATE INDEX memories_by_individual ON memories USING gin (individuals) WHERE individuals IS NOT NULL AND status = 1;
CREATE INDEX memories_to_review ON memories (tenant, revision) WHERE status = 2 OR flagged;
CREATE INDEX memories_to_audit ON memories (status DESC, changed_at)
    WHERE NOT audited AND (status = 2 OR status = 1 AND kind IN (1, 3));
CREATE INDEX memories_husks ON memories (changed_at) WHERE status = 8;
CREATE INDEX memories_precedents ON memories (slot, revision) WHERE task_episode AND status = 1;
CREATE INDEX memories_by_key ON memories (slot) WHERE slot IS NOT NULL AND status = 1 AND NOT task_episode;

-- The log: append-only, except that a memory's entries go with it.
CREATE TABLE memory_changes (
    tenant     text NOT NULL,
    revision   bigint NOT NULL,
    id         text NOT NULL,
    changed_at timestamptz NOT NULL,
    -- A veche.v1.Change.
    body       bytea NOT NULL,
    PRIMARY KEY (tenant, revision)
);
CREATE INDEX memory_changes_by_memory ON memory_changes (tenant, id, revision);

-- Each writer's record.
CREATE TABLE memory_writers (
    -- A digest of the tenant and of who wrote.
    writer  text PRIMARY KEY,
    written bigint NOT NULL,
    wrong   bigint NOT NULL
);

-- Users who asked not to be remembered. The wish outlives their erasure.
CREATE TABLE memory_opt_outs (
    tenant  text NOT NULL,
    user_id text NOT NULL,
    PRIMARY KEY (tenant, user_id)
);

-- Commands that took effect, and the outbox of their answers.
CREATE TABLE memory_commands (
    -- Its place in the outbox.
    number      bigint GENERATED ALWAYS AS IDENTITY,
    tenant      text NOT NULL,
    id          text NOT NULL,
    fingerprint bytea NOT NULL,
    -- A veche.v1.MemoryEvent.
    event       bytea NOT NULL,
    -- The same without its errors' words, which may quote what was sent. An erasure puts it in the event's place.
    wordless    bytea,
    -- False while an erasure is still to be checked.
    complete    boolean NOT NULL,
    published   boolean NOT NULL DEFAULT false,
    -- When it last arrived.
    seen_at     timestamptz NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX memory_commands_unpublished ON memory_commands (number) WHERE NOT published;
CREATE INDEX memory_commands_by_age ON memory_commands (seen_at);
CREATE INDEX memory_commands_with_words ON memory_commands (tenant) WHERE wordless IS NOT NULL;

-- Every write asks for the erasures since it was sent, and tombstones are never pruned.
CREATE INDEX tombstones_by_time ON tombstones (tenant, greatest(requested_at, erased_at));

-- How a memory stood at a revision: a veche.v1.Change, or null if it did not exist yet.
CREATE FUNCTION memory_change_at(_tenant text, _id text, _revision bigint) RETURNS bytea LANGUAGE sql STABLE
RETURN (
    SELECT body FROM memory_changes
    WHERE tenant = _tenant AND id = _id AND revision <= _revision ORDER BY revision DESC LIMIT 1
);
