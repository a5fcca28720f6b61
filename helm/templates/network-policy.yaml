{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "veche.metadata" (dict "root" .) | nindent 2 }}
spec: {{- include "veche.policy" (dict "root" .) | nindent 2 }}
{{- end }}
