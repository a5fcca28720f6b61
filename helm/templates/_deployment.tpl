{{/* A Deployment and its disruption budget. Takes root, component, values, team and container, as veche.pod does. */}}
{{- define "veche.deployment" -}}
{{- $selector := include "veche.selector" . | fromYaml }}
{{- $spread := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" $selector) }}
{{- $spec := dict
  "terminationGracePeriodSeconds" (add .values.drainSeconds 20)
  "topologySpreadConstraints" (.values.topologySpreadConstraints | default (list $spread))
}}
{{- $env := dict "VECHE_METRICS_HOST" "0.0.0.0" "VECHE_METRICS_PORT" 9464 "VECHE_DRAIN_SECONDS" .values.drainSeconds }}
{{- if eq .component "api" }}{{ $env = merge $env (include "veche.signIn" .root | fromYaml) }}{{ end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "veche.metadata" . | nindent 2 }}
spec:
  {{- if eq .values.autoscaling.mode "none" }}
  replicas: {{ .values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    {{- include "veche.pod" (merge (dict "env" $env "spec" $spec) .) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "veche.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}

{{/* The ports and probes of a container that serves metrics and health checks. Takes its values. */}}
{{- define "veche.probed" -}}
ports:
  - { name: metrics, containerPort: 9464 }
startupProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: {{ div (add .startupSeconds 4) 5 }}
livenessProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: metrics }
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}
