CREATE TABLE api_keys (
    id               text PRIMARY KEY,
    -- SHA-256 of the whole key. With 256 random bits behind it, a slow hash would add nothing.
    digest           bytea NOT NULL UNIQUE,
    name             text NOT NULL,
    tenant           text NOT NULL CHECK (tenant <> ''),
    -- Empty means any user of the tenant.
    user_id          text NOT NULL,
    -- veche.v1.Right, Source and Sensitivity.
    rights           smallint[] NOT NULL,
    highest_source   smallint NOT NULL,
    clearance        smallint NOT NULL,
    may_assert_facts boolean NOT NULL,
    created_at       timestamptz NOT NULL,
    expires_at       timestamptz,
    revoked_at       timestamptz
);

-- Tasks that the API has put on Kafka and intake has not stored, so that every replica can answer for them.
CREATE TABLE queued_tasks (
    tenant    text NOT NULL,
    id        text NOT NULL,
    digest    bytea NOT NULL,
    queued_at timestamptz NOT NULL,
    -- Set if intake rejected it: the veche.v1.ErrorCode. The error's words could quote the task, so they are not kept.
    rejection smallint,
    PRIMARY KEY (tenant, id)
);

-- The condition always holds. It keeps a plan made while the table was small from finding a task by id through here.
CREATE INDEX tasks_by_tenant ON tasks (tenant, accepted_at, id) WHERE accepted_at < 'infinity';
-- veche.v1.Status: 3 escalated.
CREATE INDEX tasks_escalated ON tasks (tenant, accepted_at, id) WHERE status = 3;
CREATE INDEX tasks_following ON tasks (tenant, follows) WHERE follows <> '';
CREATE INDEX tasks_by_user ON tasks (tenant, user_id, accepted_at, id) WHERE user_id <> '';
CREATE INDEX memories_by_tenant ON memories (tenant, revision) WHERE NOT task_episode;
CREATE INDEX memories_by_user ON memories (tenant, user_id, revision) WHERE NOT task_episode;
