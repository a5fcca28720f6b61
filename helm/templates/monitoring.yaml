{{- $name := include "veche.name" . }}
{{- $metrics := dict "root" . "component" "metrics" }}
{{- with .Values.monitoring }}
apiVersion: v1
kind: Service
metadata: {{- include "veche.metadata" $metrics | nindent 2 }}
spec:
  clusterIP: None
  # A stalled or halted worker is not ready, and its metrics are those that matter.
  publishNotReadyAddresses: true
  selector: {{- include "veche.selector" (dict "root" $) | nindent 4 }}
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
{{- if .serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "veche.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "veche.selector" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .scrapeInterval }}
{{- end }}
{{- if .alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "veche.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  {{- $.Files.Get "alerts.yaml"
    | replace `job="veche"` (printf `job="%s-metrics", namespace="%s"` $name $.Release.Namespace)
    | replace "docs/guides/runbook.md" .runbookUrl
    | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "veche.metadata" (dict "root" $ "component" "dashboards" "labels" .dashboardLabels) | nindent 2 }}
data: {{- ($.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
