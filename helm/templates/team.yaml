{{- with .Values.team.files }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "veche.metadata" (dict "root" $ "component" "team") | nindent 2 }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
