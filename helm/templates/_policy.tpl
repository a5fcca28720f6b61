{{/* The ports in the addresses that the values give, separated by spaces. */}}
{{- define "veche.ports" -}}
{{- $ports := list }}
{{- range splitList "," .Values.kafka.bootstrapServers }}
  {{- $ports = append $ports (splitList ":" . | last) }}
{{- end }}
{{- range list .Values.kafka.oauth.tokenUrl .Values.registry.url .Values.qdrant.url .Values.model.url .Values.tracing.url .Values.oidc.issuer | compact }}
  {{- $url := urlParse . }}
  {{- $ports = append $ports (regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary "443" "80" (eq $url.scheme "https"))) }}
{{- end }}
{{- if .Values.kafka.awsRegion }}
  {{- $ports = append $ports "443" }}
{{- end }}
{{- if .Values.mcp.servers.secret }}
  {{- $ports = concat $ports (toStrings .Values.mcp.ports) }}
{{- end }}
{{- uniq $ports | join " " }}
{{- end }}

{{/* A NetworkPolicy's spec. Takes `root` and, for one workload, `component`. */}}
{{- define "veche.policy" -}}
podSelector:
  matchLabels: {{- include "veche.selector" . | nindent 4 }}
policyTypes: [Ingress, Egress]
{{- with .root.Values.networkPolicy.metricsFrom }}
ingress:
  - ports: [{ port: metrics }]
    from: {{- toYaml . | nindent 6 }}
{{- end }}
egress:
  - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
  - ports:
      {{- range include "veche.ports" .root | splitList " " }}
      - port: {{ . }}
      {{- end }}
  {{- with .root.Values.networkPolicy.egress }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
