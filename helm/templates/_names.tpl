{{/* Short enough for a component's name to follow within 63 characters. */}}
{{- define "veche.name" -}}
{{- $name := ternary .Release.Name (printf "%s-veche" .Release.Name) (contains "veche" .Release.Name) -}}
{{- if gt (len $name) 32 }}{{ $name = printf "%s-%s" (trunc 25 $name) (sha256sum $name | trunc 6) }}{{ end -}}
{{- $name -}}
{{- end }}

{{/* These two take `root` and, for one workload, `component`. */}}
{{- define "veche.selector" -}}
app.kubernetes.io/name: veche
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .component }}
app.kubernetes.io/component: {{ quote . }}
{{- end }}
{{- end }}

{{- define "veche.labels" -}}
{{ include "veche.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* The metadata of an object. Takes `root`, and optionally `component` and more `labels` and `annotations`. */}}
{{- define "veche.metadata" -}}
name: {{ list (include "veche.name" .root) .component | compact | join "-" }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (deepCopy (.labels | default dict)) (include "veche.labels" . | fromYaml) .root.Values.commonLabels | toYaml | nindent 2 }}
{{- with merge (deepCopy (.annotations | default dict)) .root.Values.commonAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
