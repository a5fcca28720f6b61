-- name: store
INSERT INTO team_versions VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING

-- name: load
SELECT * FROM team_versions WHERE version = $1

-- name: in_force
SELECT team, version, name, cause, actor, activated_at FROM teams_in_force JOIN team_versions USING (version)
ORDER BY team <> 'default', team

-- name: history
SELECT team, version, name, cause, actor, activated_at FROM activations JOIN team_versions USING (version)
WHERE team = $1 ORDER BY position DESC LIMIT $2

-- name: activate
WITH as_default AS (
    INSERT INTO team_activations (version, cause, actor) SELECT $2, $3, $4 WHERE $1::text = 'default'
)
INSERT INTO named_activations (team, version, cause, actor) SELECT $1, $2, $3, $4 WHERE $1 <> 'default'

-- name: last_deployed
SELECT version FROM activations WHERE team = $1 AND cause = 'deployment' ORDER BY position DESC LIMIT 1
