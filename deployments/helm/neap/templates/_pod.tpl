{{/* A service's pod template. Takes the root and the service's command. */}}
{{- define "neap.pod" -}}
{{- $root := first . }}{{ $service := last . }}{{ $values := $root.Values }}
{{- $own := include "neap.services" $root | fromYaml | pluck $service | first | get $values }}

{{- $pod := deepCopy $values.allPods }}
{{- range $key, $value := omit $own "replicas" }}
{{- $common := get $pod $key }}
{{- if and $common (kindIs "slice" $value) }}{{ $value = concat $common $value }}{{ end }}
{{- if and $common (kindIs "map" $value) }}{{ $value = mergeOverwrite $common $value }}{{ end }}
{{- $_ := set $pod $key $value }}
{{- end }}

{{- $mounts := list }}{{ $volumes := list }}
{{- range include "neap.mounts" . | fromYamlArray }}
{{- $mounts = append $mounts (omit . "source") }}
{{- $volumes = append $volumes (merge (pick . "name") .source) }}
{{- end }}

{{- $scheme := include "neap.scheme" . | upper -}}
metadata:
  labels:
    {{- merge (include "neap.selector" . | fromYaml) ($pod.podLabels | default dict) | toYaml | nindent 4 }}
  annotations:
    {{- merge (dict "checksum/settings" (include "neap.checksum" .)) ($pod.podAnnotations | default dict) | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ $values.serviceAccount.existing | default (include "neap.name" $root) | quote }}
  automountServiceAccountToken: false
  {{- /* A Service named neap-... would add variables named NEAP_..., which is where flags and secrets are read from. */}}
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ ternary (add (int $values.taskmanager.drainTimeoutSeconds) 15) 30 (eq $service "taskmanager") }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with $pod.podSecurityContext }}
  securityContext: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $key, $value := pick $pod "nodeSelector" "tolerations" "affinity" "priorityClassName" "topologySpreadConstraints" }}
  {{- if $value }}
  {{- dict $key $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if not $pod.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "neap.selector" (list $root $service) | nindent 10 }}
      matchLabelKeys: [pod-template-hash]
    {{- end }}
  {{- end }}
  containers:
    - name: {{ $service }}
      {{- $image := merge (deepCopy ($own.image | default dict)) $values.image }}
      image: {{ printf "%s:%s" $image.repository $image.tag | quote }}
      imagePullPolicy: {{ $image.pullPolicy }}
      args:
        - {{ $service }}
        {{- /* The kubelet expands $(NAME) and turns $$ into $, which would change a job's parameters. */}}
        {{- range include "neap.flags" . | fromYamlArray }}
        - {{ replace "$" "$$" . | toJson }}
        {{- end }}
        {{- range $pod.args }}
        - {{ toJson . }}
        {{- end }}
      env: {{- concat (include "neap.env" . | fromYamlArray) ($pod.env | default list) | toYaml | nindent 8 }}
      {{- if and (eq $service "taskmanager") $values.secrets.from }}
      envFrom:
        {{- range $values.secrets.from }}
        - {prefix: NEAP_SECRET_, secretRef: {name: {{ quote . }}}}
        {{- end }}
      {{- end }}
      ports:
        - {name: http, containerPort: {{ include "neap.port" $service }}}
      {{- /* A dispatcher answers nothing until it has migrated the database, for which it waits. */}}
      startupProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 300
      {{- /* Not /readyz: a restart does not bring Postgres or NATS back, and would stop tasks that run on without them. */}}
      livenessProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
        periodSeconds: 5
        timeoutSeconds: 3
        failureThreshold: 3
      {{- if eq $service "rest-gateway" }}
      {{- /* Requests still arrive until every node has taken the pod out of the Service. */}}
      lifecycle:
        preStop: {sleep: {seconds: 5}}
      {{- end }}
      {{- /* Puts the reason for an exit, such as a mistake in the job file, into kubectl describe. */}}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- with $pod.resources }}
      resources: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $pod.securityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      volumeMounts: {{- concat $mounts ($pod.volumeMounts | default list) | toYaml | nindent 8 }}
  volumes: {{- concat (uniq $volumes) ($pod.volumes | default list) | toYaml | nindent 4 }}
{{- end -}}
