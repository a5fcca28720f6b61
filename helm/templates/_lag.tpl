{{/*
What some roles consume, as a YAML list of `group` and `topic`. Takes `root` and `roles`.
A team's inputs are those in its `files`, and those that its `inputs` lists.
*/}}
{{- define "veche.consumed" -}}
{{- $prefix := .root.Values.kafka.prefix }}
{{- $families := list $prefix }}
{{- range .root.Values.kafka.tenantTopics }}
  {{- $families = append $families (printf "%s.tenant.%s" $prefix (splitList ":" . | first)) }}
{{- end }}
{{- $public := dict "intake" (dict "intake" "tasks" "commands" "task.commands") "memory" (dict "memory" "memory.commands") }}
{{- range $role := without .roles "auditor" }}
  {{- range $group, $topic := get $public $role | default dict }}
    {{- range $families }}
- { group: "{{ $prefix }}.role.{{ $group }}", topic: "{{ . }}.{{ $topic }}" }
    {{- end }}
  {{- else }}
- { group: "{{ $prefix }}.role.{{ $role }}", topic: "{{ $prefix }}.role.{{ $role }}" }
  {{- end }}
{{- end }}
{{- range $team, $values := include "veche.teams" .root | fromYaml }}
  {{- $config := dig "files" "team.yaml" "" $values | fromYaml }}
  {{- range $name, $input := merge ($values.inputs | default dict) ($config.inputs | default dict) }}
    {{- if and $input.topic (has (ternary "memory" "intake" (eq ($input.into | default "task") "memory")) $.roles) }}
- { group: {{ printf "%s.input.%s.%s" $prefix $team $name | quote }}, topic: {{ quote $input.topic }} }
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
