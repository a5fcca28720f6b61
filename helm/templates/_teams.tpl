{{/*
The default team and the further ones, as YAML by name. Each has its values, and:
  folder   what a worker is told to load
  volume   the name of its volume, its init container and the end of its ConfigMap's name. Absent if none is mounted.
*/}}
{{- define "veche.teams" -}}
{{- $teams := dict }}
{{- range $name, $given := merge (dict "default" .Values.team) (deepCopy .Values.teams) }}
  {{- $team := merge (deepCopy $given) (dict "imagePath" "/team" "folder" ($given.name | default "research")) }}
  {{- if or $team.files $team.configMap $team.image }}
    {{- $isDefault := eq $name "default" }}
    {{- $_ := set $team "volume" (ternary "team" (printf "team-%s" (replace "_" "--" $name)) $isDefault) }}
    {{- $_ := set $team "folder" (ternary "/etc/veche/team" (printf "/etc/veche/teams/%s" $name) $isDefault) }}
  {{- end }}
  {{- $_ := set $teams $name $team }}
{{- end }}
{{- toYaml $teams }}
{{- end }}
