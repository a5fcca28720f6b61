{{/*
The pod template of any workload. Takes:
  root, component
  values     scheduling, resources and env, shaped like `worker`
  env        the chart's own variables for this workload
  team       whether it needs the teams' files
  container  more fields of the container: args, ports, probes
  spec       more fields of the pod
  postgresUrl  optionally, the Secret that takes the place of postgres.url
*/}}
{{- define "veche.pod" -}}
{{- $chart := .root.Values }}
{{- $teams := ternary (include "veche.teams" .root | fromYaml) dict .team }}
{{- $files := include "veche.secretFiles" .root | fromYaml }}
{{- $env := deepCopy .env }}
{{- /* Always named, since a worker that is given no team keeps the active one, and a rollback would not undo that. */}}
{{- $annotations := merge (deepCopy .values.podAnnotations) $chart.commonAnnotations }}
{{- $further := list }}
{{- $copied := list }}
{{- range $name, $team := $teams }}
  {{- if eq $name "default" }}
    {{- $_ := set $env "VECHE_TEAM" $team.folder }}
  {{- else }}
    {{- $further = append $further (printf "%s=%s" $name $team.folder) }}
  {{- end }}
  {{- with $team.files }}{{ $_ := set $annotations (printf "checksum/%s" $team.volume) (toJson . | sha256sum) }}{{ end }}
  {{- if $team.image }}{{ $copied = append $copied $team }}{{ end }}
{{- end }}
{{- with $further }}{{ $_ := set $env "VECHE_TEAMS" (join "," .) }}{{ end -}}
metadata:
  labels: {{- merge (include "veche.labels" . | fromYaml) .values.podLabels $chart.commonLabels | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml .spec | nindent 2 }}
  automountServiceAccountToken: false
  # A Service named veche would otherwise give the pod VECHE_PORT and other variables that read as settings.
  enableServiceLinks: false
  securityContext: {{- toYaml $chart.podSecurityContext | nindent 4 }}
  {{- with $chart.serviceAccountName }}
  serviceAccountName: {{ quote . }}
  {{- end }}
  {{- with $chart.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if or $copied .values.sidecars .values.initContainers }}
  initContainers:
    {{- /* As init containers that keep running, sidecars start before Veche, stop after it, and let a job end. */}}
    {{- range .values.sidecars }}
    - {{ include "veche.extraContainer" (dict "root" $.root "given" (merge (dict "restartPolicy" "Always") .)) }}
    {{- end }}
    {{- range .values.initContainers }}
    - {{ include "veche.extraContainer" (dict "root" $.root "given" .) }}
    {{- end }}
  {{- end }}
  {{- range $copied }}
    - name: {{ .volume }}
      image: {{ quote .image }}
      command: [cp, -RL, {{ printf "%s/." .imagePath | quote }}, {{ .folder }}]
      securityContext: {{- toYaml $chart.securityContext | nindent 8 }}
      resources: {{- toYaml $.values.resources | nindent 8 }}
      volumeMounts:
        - { name: {{ .volume }}, mountPath: {{ .folder }} }
  {{- end }}
  containers:
    - name: veche
      {{- with $chart.image }}
      image: {{ ternary (printf "%s:%s" .repository (.tag | default $.root.Chart.AppVersion)) (printf "%s@%s" .repository .digest) (empty .digest) | quote }}
      imagePullPolicy: {{ .pullPolicy }}
      {{- end }}
      command: [veche]
      {{- toYaml .container | nindent 6 }}
      env: {{- include "veche.env" (dict "root" .root "own" $env "extra" .values.env "postgresUrl" .postgresUrl) | trim | nindent 8 }}
      {{- with .values.envSecrets }}
      envFrom:
        {{- range . }}
        - secretRef: { name: {{ quote . }} }
        {{- end }}
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext: {{- toYaml $chart.securityContext | nindent 8 }}
      resources: {{- toYaml .values.resources | nindent 8 }}
      volumeMounts:
        - { name: data, mountPath: /var/lib/veche }
        - { name: tmp, mountPath: /tmp }
        {{- if $files }}
        - { name: secrets, mountPath: /etc/veche/secrets, readOnly: true }
        {{- end }}
        {{- range $teams }}
        {{- if .volume }}
        - { name: {{ .volume }}, mountPath: {{ .folder }}, readOnly: true }
        {{- end }}
        {{- end }}
        {{- range .values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    {{- range .values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
    - { name: data, emptyDir: {} }
    - { name: tmp, emptyDir: {} }
    {{- with $files }}
    - name: secrets
      projected:
        sources:
          {{- range $variable, $file := . }}
          - secret:
              name: {{ quote $file.secret }}
              items: [{ key: {{ quote $file.key }}, path: {{ lower $variable }} }]
          {{- end }}
    {{- end }}
    {{- range $teams }}
    {{- if .image }}
    - { name: {{ .volume }}, emptyDir: {} }
    {{- else if .volume }}
    - name: {{ .volume }}
      configMap: { name: {{ .configMap | default (printf "%s-%s" (include "veche.name" $.root) .volume) | quote }} }
    {{- end }}
    {{- end }}
{{- end }}

{{/* A container of the user's, as JSON. Takes `root` and the `given` one, which may have a securityContext of its own. */}}
{{- define "veche.extraContainer" -}}
{{- $container := deepCopy .given }}
{{- if not (hasKey $container "securityContext") }}
  {{- $_ := set $container "securityContext" .root.Values.securityContext }}
{{- end }}
{{- toJson $container }}
{{- end }}
