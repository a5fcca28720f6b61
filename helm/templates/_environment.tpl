{{/* The files that pods take from Secrets, as YAML, by the variable that gives the file's path. */}}
{{- define "veche.secretFiles" -}}
{{- $kafka := .Values.kafka.clientCertificate.secret }}
{{- $postgres := .Values.postgres.clientCertificate.secret }}
{{- range $variable, $file := dict
  "VECHE_KAFKA_CA" .Values.kafka.ca
  "VECHE_KAFKA_CERT" (dict "secret" $kafka "key" "tls.crt")
  "VECHE_KAFKA_KEY" (dict "secret" $kafka "key" "tls.key")
  "VECHE_REGISTRY_CA_FILE" .Values.registry.ca
  "PGSSLROOTCERT" .Values.postgres.ca
  "PGSSLCERT" (dict "secret" $postgres "key" "tls.crt")
  "PGSSLKEY" (dict "secret" $postgres "key" "tls.key")
  "SSL_CERT_FILE" .Values.httpsCa
}}
{{- if $file.secret }}
{{ $variable }}: {{ toJson $file }}
{{- end }}
{{- end }}
{{- end }}

{{/* A container's `env`. Takes `root`, the chart's `own` variables for this workload, the user's `extra` ones,
and optionally another `postgresUrl`. */}}
{{- define "veche.env" -}}
{{- $values := .root.Values }}
{{- $plain := merge (dict
  "VECHE_DATA" "/var/lib/veche"
  "VECHE_KAFKA" $values.kafka.bootstrapServers
  "VECHE_KAFKA_TLS" (toString $values.kafka.tls)
  "VECHE_KAFKA_MECHANISM" $values.kafka.sasl.mechanism
  "VECHE_KAFKA_TOKEN_URL" $values.kafka.oauth.tokenUrl
  "VECHE_KAFKA_TOKEN_SCOPE" $values.kafka.oauth.scope
  "VECHE_KAFKA_TOKEN_AUDIENCE" $values.kafka.oauth.audience
  "VECHE_KAFKA_TOKEN_EXTENSIONS" $values.kafka.oauth.extensions
  "VECHE_KAFKA_AWS_REGION" $values.kafka.awsRegion
  "VECHE_PREFIX" $values.kafka.prefix
  "VECHE_PARTITIONS" $values.kafka.partitions
  "VECHE_REPLICATION" ($values.kafka.replication | default "")
  "VECHE_TENANT_TOPICS" (join "," $values.kafka.tenantTopics)
  "VECHE_REPLY_TOPICS" (join "," $values.kafka.replyTopics)
  "VECHE_INPUT_TOPICS" (join "," $values.kafka.inputTopics)
  "VECHE_INPUT_RESULTS_TOPICS" (join "," $values.kafka.inputResultsTopics)
  "VECHE_REGISTRY_URL" $values.registry.url
  "PGSSLMODE" $values.postgres.sslMode
  "PGSSLROOTCERT" (ternary "/etc/ssl/certs/ca-certificates.crt" "" (hasPrefix "verify" $values.postgres.sslMode))
  "VECHE_QDRANT" $values.qdrant.url
  "VECHE_MODEL_URL" $values.model.url
  "VECHE_MODEL" $values.model.name
  "OTEL_EXPORTER_OTLP_ENDPOINT" $values.tracing.url
) .own }}
{{- range $variable, $_ := include "veche.secretFiles" .root | fromYaml }}
  {{- $_ = set $plain $variable (printf "/etc/veche/secrets/%s" (lower $variable)) }}
{{- end }}
{{- $secret := dict
  "VECHE_POSTGRES" (.postgresUrl | default $values.postgres.url)
  "VECHE_KAFKA_USERNAME" (dict "secret" $values.kafka.sasl.secret "key" $values.kafka.sasl.usernameKey)
  "VECHE_KAFKA_PASSWORD" (dict "secret" $values.kafka.sasl.secret "key" $values.kafka.sasl.passwordKey)
  "VECHE_REGISTRY_USERNAME" (dict "secret" $values.registry.login.secret "key" $values.registry.login.usernameKey)
  "VECHE_REGISTRY_PASSWORD" (dict "secret" $values.registry.login.secret "key" $values.registry.login.passwordKey)
  "VECHE_QDRANT_KEY" $values.qdrant.apiKey
  "VECHE_MODEL_KEY" $values.model.apiKey
  "VECHE_MCP_SERVERS" $values.mcp.servers
}}
{{- if hasKey .own "VECHE_OIDC_ISSUER" }}{{ $_ := set $secret "VECHE_OIDC_CLIENT_SECRET" $values.oidc.clientSecret }}{{ end }}
{{- range $variable, $value := .extra }}
  {{- if or (hasKey $plain $variable) (hasKey $secret $variable) }}
    {{- fail (printf "env.%s: the chart sets this variable, so use its value in values.yaml" $variable) }}
  {{- end }}
  {{- $_ := set $plain $variable $value }}
{{- end }}
{{- range $variable, $value := $plain }}
{{- /* JSON keeps a large number from becoming 1e+06, and $$ keeps Kubernetes from expanding $(NAME). */}}
{{- with ternary $value (toJson $value) (kindIs "string" $value) }}
- { name: {{ quote $variable }}, value: {{ replace "$" "$$" . | toJson }} }
{{- end }}
{{- end }}
{{- range $variable, $from := $secret }}
{{- if $from.secret }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef: { name: {{ quote $from.secret }}, key: {{ quote $from.key }} }
{{- end }}
{{- end }}
{{- end }}
