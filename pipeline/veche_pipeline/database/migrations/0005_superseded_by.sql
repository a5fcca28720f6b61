-- The memory to which a superseded one gave way, so that it can come back if that one is marked wrong.
ALTER TABLE memories ADD COLUMN superseded_by text;

-- Until now only the reason of its latest change said so. The search starts after the change's own id.
UPDATE memories SET superseded_by = replace(convert_from(decode(substring(
    encode(substring(latest.body FROM octet_length(latest.id) + 3), 'escape')
    FROM '^[^`]*(?:Replaced by|Corrected by|It conflicts with|It derives from) `((?:[^`]|``)+)`'
), 'escape'), 'UTF8'), '``', '`')
FROM memory_changes AS latest
WHERE memories.status = 4 AND (latest.tenant, latest.revision) = (memories.tenant, memories.revision);

CREATE INDEX memories_by_successor ON memories (tenant, superseded_by) WHERE status = 4;
