{{- $kafka := .Values.kafka }}
{{- $credentials := list }}
{{- range $parameter, $from := dict
  "username" (dict "secret" $kafka.sasl.secret "key" $kafka.sasl.usernameKey)
  "password" (dict "secret" $kafka.sasl.secret "key" $kafka.sasl.passwordKey)
  "ca" $kafka.ca
  "cert" (dict "secret" $kafka.clientCertificate.secret "key" "tls.crt")
  "key" (dict "secret" $kafka.clientCertificate.secret "key" "tls.key")
}}
  {{- if $from.secret }}
    {{- $credentials = append $credentials (dict "parameter" $parameter "name" $from.secret "key" $from.key) }}
  {{- end }}
{{- end }}

{{- range $component, $group := include "veche.groups" . | fromYaml }}
{{- $metadata := include "veche.metadata" (dict "root" $ "component" $component) }}
{{- $name := (fromYaml $metadata).name }}
{{- with $group.autoscaling }}
{{- if eq .mode "cpu" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- nindent 2 $metadata }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .cpuPercent }} }
{{- else if eq .mode "lag" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- nindent 2 $metadata }}
spec:
  scaleTargetRef: { name: {{ $name }} }
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    {{- range without $group.roles "auditor" }}
    # With no topic named, the lag is that of all the group's topics, tenants' own included.
    - type: kafka
      name: {{ . }}
      metadata:
        bootstrapServers: {{ quote $kafka.bootstrapServers }}
        consumerGroup: {{ printf "%s.role.%s" $kafka.prefix . | quote }}
        lagThreshold: {{ int $group.autoscaling.lagPerPod | quote }}
        offsetResetPolicy: earliest
        tls: {{ ternary "enable" "disable" $kafka.tls }}
        {{- if $kafka.sasl.secret }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
        {{- end }}
      {{- if $credentials }}
      authenticationRef: { name: {{ $name }} }
      {{- end }}
    {{- end }}
{{- with $credentials }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- nindent 2 $metadata }}
spec:
  secretTargetRef: {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
