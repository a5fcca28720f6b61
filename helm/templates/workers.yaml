{{- range $name, $group := include "veche.groups" . | fromYaml }}
{{- $args := list "worker" }}
{{- range $group.roles }}{{ $args = concat $args (list "--role" .) }}{{ end }}
{{- include "veche.deployment" (dict "root" $ "component" $name "values" $group "args" $args) }}
{{- end }}
