-- name: due
-- The memories that time has caught up with, of tenant $1 or of all. Half-lives and retention are in seconds, by kind.
-- They are those of the team $9, which as the default team also has the memories of teams that are not among $10.
SELECT tenant, id, task_episode, chore FROM (
    SELECT tenant, id, task_episode, CASE
        WHEN task_episode THEN CASE WHEN extract(epoch FROM $2 - confirmed_at) > $6::float8 THEN 'delete' END
        WHEN status NOT IN (1, 2) THEN CASE WHEN extract(epoch FROM $2 - changed_at) > ($5::float8[])[kind] THEN 'delete' END
        WHEN expires_at <= $2 THEN 'expire'
        -- What only the rules read does not fade.
        WHEN standing AND vector IS NULL THEN NULL
        WHEN status = 1 AND NOT flagged AND confidence * power(
            0.5, least(100, greatest(0, extract(epoch FROM $2 - confirmed_at)) / ($4::float8[])[kind])
        ) < $3::float8 AND ($4::float8[])[kind] IS NOT NULL THEN 'fade'
    END AS chore
    FROM memories WHERE id IS NOT NULL AND ($7::text[] IS NULL OR tenant = $1 AND id = ANY($7))
      AND (team = $9 OR $9 = 'default' AND team <> ALL($10::text[]))
) AS judged WHERE chore IS NOT NULL ORDER BY tenant LIMIT $8;

-- name: drop_episodes
-- With no word of it in the log, which would otherwise keep an entry for every task there ever was.
WITH unlogged AS (DELETE FROM memory_changes WHERE tenant = $1 AND id IN (SELECT unnest($2::text[])))
DELETE FROM memories WHERE tenant = $1 AND id IN (SELECT unnest($2::text[]));

-- name: repeated
-- Task episodes with the same scope and words, the latest first.
SELECT tenant, (array_agg(id ORDER BY revision DESC))[:$2] AS ids FROM memories
WHERE task_episode AND status = 1 AND confirmed_at < $1 GROUP BY tenant, wording HAVING count(*) > 1 LIMIT $2;

-- name: waiting
SELECT count(*) FROM memories WHERE status = 2 OR flagged;
