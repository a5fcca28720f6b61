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
SELECT activate_team($1, $2, $3, $4)

-- name: of_release
-- The default team's version when release 0.1.0 last ran, which recorded no actor, or else its first version.
SELECT version FROM team_activations ORDER BY CASE WHEN actor = '' THEN -position ELSE position END LIMIT 1

-- name: last_deployed
SELECT version FROM activations WHERE team = $1 AND cause = 'deployment' ORDER BY position DESC LIMIT 1
