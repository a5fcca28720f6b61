-- name: inputs
-- It skips from input to input, so only the rows of those that are not among $1 are read.
WITH RECURSIVE inputs AS (
    SELECT min(input) AS input FROM input_rows
    UNION ALL
    SELECT (SELECT min(input) FROM input_rows WHERE input > inputs.input) FROM inputs WHERE input IS NOT NULL
)
SELECT rows, (SELECT body FROM memories WHERE thread = one AND NOT task_episode AND status = 1 LIMIT 1) AS body
FROM (SELECT input FROM inputs WHERE input <> ALL($1::bigint[]) OFFSET 0) AS gone, LATERAL (
    SELECT count(*) AS rows, min(thread) AS one FROM input_rows
    WHERE input = gone.input
      AND EXISTS (SELECT FROM memories WHERE thread = input_rows.thread AND NOT task_episode AND status = 1)
) AS in_force
WHERE rows > 0;
