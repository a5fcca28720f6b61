{{- $kafka := .Values.kafka }}
{{- $credentials := list }}
{{- range $parameter, $from := dict
  "username" (dict "secret" $kafka.sasl.secret "key" $kafka.sasl.usernameKey)
  "password" (dict "secret" $kafka.sasl.secret "key" $kafka.sasl.passwordKey)
  "ca" $kafka.ca
  "cert" (dict "secret" $kafka.clientCertificate.secret "key" "tls.crt")
  "key" (dict "secret" $kafka.clientCertificate.secret "key" "tls.key")
}}
  {{- if and $from.secret (not $kafka.kedaAuthentication) }}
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
    # Each names its topic. Otherwise KEDA takes a group that has committed nothing to lag behind every topic there is.
    {{- range include "veche.consumed" (dict "root" $ "roles" $group.roles) | fromYamlArray }}
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.bootstrapServers }}
        consumerGroup: {{ quote .group }}
        topic: {{ quote .topic }}
        lagThreshold: {{ int $group.autoscaling.lagPerPod | quote }}
        offsetResetPolicy: earliest
        {{- if not $kafka.kedaAuthentication }}
        tls: {{ ternary "enable" "disable" $kafka.tls }}
        {{- end }}
        {{- with $kafka.awsRegion }}
        awsRegion: {{ quote . }}
        {{- end }}
        {{- if and $kafka.sasl.secret (not $kafka.kedaAuthentication) }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
        {{- end }}
      {{- if or $credentials $kafka.kedaAuthentication }}
      authenticationRef: { name: {{ $kafka.kedaAuthentication | default $name | quote }} }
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
