{{- if .Values.setup.enabled }}
{{- $values := set (deepCopy .Values.worker) "resources" .Values.setup.resources }}
{{- $setup := dict "root" . "component" "setup" "values" $values "team" false "env" dict }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "veche.metadata" $setup | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    {{- $more := dict "container" (dict "args" (list "setup")) "spec" (dict "restartPolicy" "Never") }}
    {{- include "veche.pod" (merge $more $setup) | nindent 4 }}
{{- if .Values.networkPolicy.enabled }}
---
# The job runs before the release's own policy exists or is updated.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "veche.metadata" $setup | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
spec: {{- include "veche.policy" $setup | nindent 2 }}
{{- end }}
{{- end }}
