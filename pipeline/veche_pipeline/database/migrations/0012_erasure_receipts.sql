-- A tombstone is never pruned, so it is also where an erasure's receipt can be found again.
ALTER TABLE tombstones
    ADD actor text NOT NULL DEFAULT '',
    -- Null unless one memory was named. `memory_ids` has all that went with it.
    ADD memory_id text,
    -- A veche.v1.ErasureReceipt. Null if release 0.1.0 made the erasure.
    ADD receipt bytea;
