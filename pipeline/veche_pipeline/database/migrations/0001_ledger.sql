-- What was erased. A tombstone holds no text and is never pruned: an old message may arrive at any time.
CREATE TABLE tombstones (
    tenant       text NOT NULL,
    -- The revision of the tenant's memory that the erasure made.
    revision     bigint NOT NULL,
    whole_tenant boolean NOT NULL,
    -- Null unless a user was erased.
    user_id      text,
    memory_ids   text[] NOT NULL,
    erased_at    timestamptz NOT NULL,
    PRIMARY KEY (tenant, revision)
);
