-- name: record
UPDATE deployment SET input_topics = $1, input_results_topics = $2

-- name: recorded
SELECT input_topics, input_results_topics FROM deployment

-- name: deployed
SELECT DISTINCT ON (team) team, version FROM activations WHERE cause = 'deployment' ORDER BY team, position DESC
