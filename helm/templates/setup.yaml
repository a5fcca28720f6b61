{{- if .Values.setup.enabled }}
{{- $values := set (deepCopy .Values.worker) "resources" .Values.setup.resources }}
{{- $setup := dict "root" . "component" "setup" "values" $values "team" false "env" dict }}
{{- with .Values.setup.postgresUrl }}{{ if .secret }}{{ $_ := set $setup "postgresUrl" . }}{{ end }}{{ end }}
{{- $args := list "setup" }}
{{- with .Values.setup.grant }}{{ $args = append $args (printf "--grant=%s" (replace "$" "$$" .)) }}{{ end }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "veche.metadata" (merge (dict "annotations" $hook) $setup) | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    {{- $more := dict "container" (dict "args" $args) "spec" (dict "restartPolicy" "Never") }}
    {{- include "veche.pod" (merge $more $setup) | nindent 4 }}
{{- if .Values.networkPolicy.enabled }}
---
# The job runs before the release's own policy exists or is updated.
{{- $first := dict "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "veche.metadata" (merge (dict "annotations" (merge $first $hook)) $setup) | nindent 2 }}
spec: {{- include "veche.policy" $setup | nindent 2 }}
{{- end }}
{{- end }}
