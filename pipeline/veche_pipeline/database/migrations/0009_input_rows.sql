-- How far each row of an input into memory has come, so that no older change is applied after a newer one.
-- It holds digests and positions, and no content. An entry outlives its row, or a replay would bring the row back.
CREATE TABLE input_rows (
    -- A digest of the team and the input.
    input        bigint NOT NULL,
    -- The thread of `memories` that holds the row's versions. A truncation of the whole table has one of its own.
    thread       bigint NOT NULL,
    -- A digest of the input and the row's Kafka key.
    key          bigint,
    -- The latest change's place in Kafka, and its latest timestamp there or its time of arrival.
    partition    integer,
    kafka_offset bigint,
    sent_ms      bigint NOT NULL,
    -- When the connector wrote the latest change.
    emitted_ms   bigint,
    -- When the source database made the latest change that was not part of a snapshot, and where in its log.
    changed_ms   bigint,
    log_position text COLLATE "C",
    -- Empty for a truncation of every tenant's rows.
    tenant       text NOT NULL,
    PRIMARY KEY (input, thread)
) WITH (fillfactor = 85);
CREATE INDEX input_rows_by_key ON input_rows (key) WHERE key IS NOT NULL;

-- Each change of a row looks for its children and its rivals, and each look-up would read a whole pending list.
ALTER INDEX memories_by_parent SET (fastupdate = off);
ALTER INDEX memories_by_individual SET (fastupdate = off);
SELECT gin_clean_pending_list('memories_by_parent'), gin_clean_pending_list('memories_by_individual');
