{{/* Values that are missing or contradict each other. values.schema.json checks each value by itself. */}}
{{- with .Values }}
{{- $_ := required "image.repository is required: build the Dockerfile and push the image" .image.repository }}
{{- $_ = required "kafka.bootstrapServers is required" .kafka.bootstrapServers }}
{{- $_ = required "postgres.url.secret is required: name a Secret that holds the database's URL" .postgres.url.secret }}
{{- if and (not .kafka.tls) (or .kafka.ca.secret .kafka.clientCertificate.secret) }}
  {{- fail "kafka.tls is false, but kafka.ca or kafka.clientCertificate is set" }}
{{- end }}
{{- if and .kafka.oauth.tokenUrl (not .kafka.sasl.secret) }}
  {{- fail "kafka.oauth.tokenUrl needs kafka.sasl.secret, with the client's id and secret" }}
{{- end }}
{{- if and .kafka.awsRegion .kafka.sasl.secret }}
  {{- fail "kafka.awsRegion logs in with IAM, so leave kafka.sasl.secret empty" }}
{{- end }}
{{- if and (or .registry.login.secret .registry.ca.secret) (not .registry.url) }}
  {{- fail "registry.login or registry.ca is set, but registry.url is not" }}
{{- end }}
{{- if and (eq .postgres.sslMode "disable") (or .postgres.ca.secret .postgres.clientCertificate.secret) }}
  {{- fail "postgres.sslMode is disable, but postgres.ca or postgres.clientCertificate is set" }}
{{- end }}
{{- if and .setup.grant (not .setup.postgresUrl.secret) }}
  {{- fail "setup.grant is set, but setup.postgresUrl, the owner's URL, is not" }}
{{- end }}
{{- if and .qdrant.apiKey.secret (not .qdrant.url) }}
  {{- fail "qdrant.apiKey is set, but qdrant.url is not" }}
{{- end }}
{{- if and (or .model.url .model.name .model.apiKey.secret) (not (and .model.url .model.name)) }}
  {{- fail "a model needs both model.url and model.name" }}
{{- end }}
{{- if and .ingress.host (not .api.enabled) }}
  {{- fail "ingress.host is set, but api.enabled is false" }}
{{- end }}
{{- if .oidc.issuer }}
  {{- if not .api.enabled }}{{ fail "oidc.issuer is set, but api.enabled is false" }}{{ end }}
  {{- if not (or .publicUrl .ingress.host) }}{{ fail "oidc.issuer needs publicUrl or ingress.host" }}{{ end }}
  {{- if eq (empty .oidc.tenant) (empty .oidc.tenantClaim) }}{{ fail "set either oidc.tenant or oidc.tenantClaim" }}{{ end }}
  {{- if not .oidc.roles }}{{ fail "oidc.issuer needs oidc.roles, or no token would allow anything" }}{{ end }}
  {{- if and .oidc.clientSecret.secret (not .oidc.clientId) }}{{ fail "oidc.clientSecret needs oidc.clientId" }}{{ end }}
{{- else if or .oidc.clientId .oidc.roles .oidc.tenant .oidc.tenantClaim }}
  {{- fail "oidc has values, but oidc.issuer is not set" }}
{{- end }}
{{- if gt (list .team.name .team.files .team.configMap .team.image | compact | len) 1 }}
  {{- fail "set only one of team.name, team.files, team.configMap and team.image" }}
{{- end }}
{{- range $name, $team := .teams }}
  {{- if eq $name "default" }}{{ fail "teams.default: the default team is set under `team`" }}{{ end }}
  {{- if ne (list $team.name $team.files $team.configMap $team.image | compact | len) 1 }}
    {{- fail (printf "teams.%s: set exactly one of name, files, configMap and image" $name) }}
  {{- end }}
{{- end }}
{{- end }}

{{- range $name, $group := include "veche.groups" . | fromYaml }}
{{- range concat $group.sidecars $group.initContainers }}
  {{- if has .name (list "veche" "team") }}{{ fail (printf "%s: the chart has a container named %s" $name .name) }}{{ end }}
{{- end }}
{{- $volumes := list "data" "tmp" "secrets" "team" }}
{{- range $group.extraVolumes }}
  {{- if has .name $volumes }}{{ fail (printf "%s: there is already a volume named %s" $name .name) }}{{ end }}
  {{- $volumes = append $volumes .name }}
{{- end }}
{{- range $group.extraVolumeMounts }}
  {{- if not (has .name $volumes) }}{{ fail (printf "%s: extraVolumes has no volume named %s" $name .name) }}{{ end }}
{{- end }}
{{- with $group.autoscaling }}
{{- if and (ne .mode "none") (gt (int .minReplicas) (int .maxReplicas)) }}
  {{- fail (printf "%s: autoscaling.minReplicas is above maxReplicas" $name) }}
{{- end }}
{{- if and (eq .mode "lag") (not (without ($group.roles | default list) "auditor")) }}
  {{- fail (printf "%s has no consumer group, so it cannot scale on lag" $name) }}
{{- end }}
{{- if and (eq .mode "lag") (or $.Values.kafka.oauth.tokenUrl $.Values.kafka.awsRegion) (not $.Values.kafka.kedaAuthentication) }}
  {{- fail (printf "%s: scaling on lag with a token login needs kafka.kedaAuthentication" $name) }}
{{- end }}
{{- if and (eq .mode "cpu") (not (dig "resources" "requests" "cpu" "" $group)) }}
  {{- fail (printf "%s: scaling on cpu needs resources.requests.cpu" $name) }}
{{- end }}
{{- end }}
{{- end }}
