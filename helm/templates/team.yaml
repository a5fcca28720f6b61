{{- range $team := include "veche.teams" . | fromYaml }}
{{- with $team.files }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "veche.metadata" (dict "root" $ "component" $team.volume) | nindent 2 }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
