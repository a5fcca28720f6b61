{{- range $name, $group := omit (include "veche.groups" . | fromYaml) "api" }}
{{- $args := list "worker" }}
{{- range $group.roles }}{{ $args = concat $args (list "--role" .) }}{{ end }}
{{- $container := set (include "veche.probed" $group | fromYaml) "args" $args }}
{{- include "veche.deployment" (dict "root" $ "component" $name "values" $group "container" $container "team" true) }}
{{- end }}
