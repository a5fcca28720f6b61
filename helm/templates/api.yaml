{{- if .Values.api.enabled }}
{{- $api := dict "root" . "component" "api" }}
{{- $values := (include "veche.groups" . | fromYaml).api }}
{{- $container := include "veche.probed" $values | fromYaml }}
{{- $_ := set $container "args" (list "serve" "--host" "0.0.0.0" "--port" "8080") }}
{{- $_ = set $container "ports" (append $container.ports (dict "name" "http" "containerPort" 8080)) }}
{{- /* Proxies go on sending requests for a moment after a pod is told to stop. */}}
{{- $_ = set $container "lifecycle" (dict "preStop" (dict "exec" (dict "command" (list "sleep" "5")))) }}
{{- include "veche.deployment" (merge (dict "values" $values "container" $container "team" false) $api) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "veche.metadata" $api | nindent 2 }}
spec:
  selector: {{- include "veche.selector" $api | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- if .Values.networkPolicy.enabled }}
{{- with .Values.networkPolicy.apiFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "veche.metadata" $api | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "veche.selector" $api | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from: {{- toYaml . | nindent 8 }}
{{- end }}
{{- end }}
{{- if .Values.ingress.host }}
{{- with .Values.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "veche.metadata" (merge (dict "annotations" .annotations) $api) | nindent 2 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .certificate.secret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "veche.name" $ }}-api, port: { name: http } }
{{- end }}
{{- end }}
{{- end }}
