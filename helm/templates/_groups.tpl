{{/* Each Deployment's values by its name, as YAML. `worker` gets the roles that no group names, if there are any. */}}
{{- define "veche.groups" -}}
{{- $left := list "intake" "planner" "specialist" "critic" "synthesis" "writeback" "memory" "auditor" }}
{{- $groups := dict }}
{{- range $name, $group := .Values.groups }}
  {{- range $group.roles }}
    {{- if not (has . $left) }}{{ fail (printf "groups.%s: the role %s is already in another group" $name .) }}{{ end }}
    {{- $left = without $left . }}
  {{- end }}
  {{- $_ := set $groups $name (mergeOverwrite (deepCopy $.Values.worker) $group) }}
{{- end }}
{{- if $left }}
  {{- $_ := set $groups "worker" (set (deepCopy .Values.worker) "roles" $left) }}
{{- end }}
{{- if .Values.api.enabled }}
  {{- $_ := set $groups "api" (mergeOverwrite (deepCopy .Values.worker) .Values.api) }}
{{- end }}
{{- toYaml $groups }}
{{- end }}
