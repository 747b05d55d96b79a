{{/* What a service's container is given. Each of these takes the root and the service's command. */}}

{{/* A list of flags, as the program is to see them. */}}
{{- define "neap.flags" -}}
{{- $root := first . }}{{ $service := last . }}
{{- with $root.Values }}
- --listen=:{{ include "neap.port" $service }}
- --log-level={{ .log.level }}
- --log-format={{ .log.format }}
{{- if .nats.credentials.name }}
- --nats-creds=/etc/neap/nats-credentials/nats.creds
{{- end }}
{{- if .nats.ca.name }}
- --nats-ca=/etc/neap/nats-ca/ca.crt
{{- end }}
{{- if .nats.clientCertificateSecret }}
- --nats-cert=/etc/neap/nats-client/tls.crt
- --nats-key=/etc/neap/nats-client/tls.key
{{- end }}
{{- if include "neap.tlsSecret" (list $root $service) }}
- --tls-cert=/etc/neap/tls/tls.crt
- --tls-key=/etc/neap/tls/tls.key
{{- end }}
{{- end }}
{{- if ne $service "jobmaster" }}
{{- include (printf "neap.flags.%s" $service) $root }}
{{- end }}
{{- end -}}

{{- define "neap.flags.rest-gateway" }}
{{- if .Values.api.noToken }}
- --no-token
{{- $name := printf "%s-rest-gateway" (include "neap.name" .) }}
{{- $host := include "neap.apiHost" . }}
{{- $hosts := list $name (trimSuffix ".svc" $host) $host (printf "%s.cluster.local" $host) .Values.api.ingress.host }}
{{- range concat $hosts (.Values.api.allowHosts | default list) | compact | uniq }}
- {{ printf "--allow-host=%s" . | toJson }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "neap.flags.dispatcher" }}
{{- with .Values }}
- {{ printf "--checkpoint-dir=%s" (.storage.s3.location | default "/checkpoints") | toJson }}
{{- with .storage.savepointDir }}
- {{ printf "--savepoint-dir=%s" . | toJson }}
{{- end }}
{{- range prepend (.data.allowPaths | default list) "/data" }}
- {{ printf "--allow-path=%s" . | toJson }}
{{- end }}
{{- range $name, $value := .autoscaling.advice }}
{{- if $value }}
- --advice-{{ kebabcase $name }}={{ $value }}
{{- end }}
{{- end }}
{{- if .job.file }}
- --{{ ternary "job" "submit" (eq .job.mode "application") }}=/etc/neap/job/job.yaml
{{- range $name, $value := .job.params }}
- {{ printf "--param=%s=%s" $name (include "neap.text" $value) | toJson }}
{{- end }}
{{- range $key, $value := .job.config }}
- {{ printf "--config=%s=%s" $key (include "neap.text" $value) | toJson }}
{{- end }}
{{- with .job.from }}
- {{ printf "--from=%s" . | toJson }}
{{- end }}
{{- range .job.dropState }}
- {{ printf "--drop-state=%s" . | toJson }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "neap.flags.taskmanager" }}
{{- with .Values.taskmanager }}
- --slots={{ int .slots }}
- --drain-timeout={{ int .drainTimeoutSeconds }}s
{{- with .stateBudget }}
- --state-budget={{ . }}
{{- end }}
{{- if .tlsSecret }}
- --tls-ca=/etc/neap/tls/ca.crt
{{- end }}
{{- end }}
{{- end -}}

{{/* A list of variables. Whatever may hold a password is here, by reference, and never in a flag. */}}
{{- define "neap.env" -}}
{{- $root := first . }}{{ $service := last . }}
{{- with $root.Values }}
- name: NEAP_NATS
  valueFrom: {secretKeyRef: {{ include "neap.secretKey" (list $root .nats.urlFrom "nats-url") }}}
{{- with include "neap.serviceTokenKey" (list $root $service) }}
- name: NEAP_TOKEN
  valueFrom: {secretKeyRef: {{ . }}}
{{- end }}
{{- if eq $service "taskmanager" }}
{{- /* The address has no port, so that one of IPv6 needs no brackets. */}}
- name: NEAP_ADVERTISE
  valueFrom: {fieldRef: {fieldPath: status.podIP}}
{{- range $name, $_ := .secrets.values }}
- name: NEAP_SECRET_{{ $name }}
  valueFrom: {secretKeyRef: {name: {{ include "neap.name" $root }}, key: secret.{{ $name }}}}
{{- end }}
{{- else }}
- name: NEAP_DATABASE
  valueFrom: {secretKeyRef: {{ include "neap.secretKey" (list $root .postgres.urlFrom "postgres-url") }}}
{{- if .postgres.ca.name }}
- {name: PGSSLROOTCERT, value: /etc/neap/postgres-ca/ca.crt}
{{- end }}
{{- end }}
{{- if ne $service "rest-gateway" }}
{{- with .storage.s3.endpoint }}
- {name: AWS_ENDPOINT_URL_S3, value: {{ toJson . }}}
{{- end }}
{{- with .storage.s3.region }}
- {name: AWS_REGION, value: {{ toJson . }}}
{{- end }}
{{- if .storage.s3.ca.name }}
- {name: AWS_CA_BUNDLE, value: /etc/neap/s3-ca/ca.crt}
{{- end }}
{{- with $secret := .storage.s3.credentialsSecret }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" "AWS_SESSION_TOKEN" }}
- name: {{ . }}
  valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}, optional: {{ eq . "AWS_SESSION_TOKEN" }}}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* A list of mounts, each with the source of its volume. */}}
{{- define "neap.mounts" -}}
{{- $root := first . }}{{ $service := last . }}
{{- with $root.Values }}
- {name: tmp, mountPath: /tmp, source: {emptyDir: {}}}
{{- include "neap.mountKey" (list "nats-credentials" .nats.credentials "nats.creds") }}
{{- include "neap.mountKey" (list "nats-ca" .nats.ca "ca.crt") }}
{{- include "neap.mountSecret" (list "nats-client" .nats.clientCertificateSecret) }}
{{- include "neap.mountSecret" (list "tls" (include "neap.tlsSecret" (list $root $service))) }}
{{- if ne $service "taskmanager" }}
{{- include "neap.mountKey" (list "postgres-ca" .postgres.ca "ca.crt") }}
{{- end }}
{{- if ne $service "rest-gateway" }}
{{- include "neap.mountKey" (list "s3-ca" .storage.s3.ca "ca.crt") }}
{{- include "neap.mountClaim" (list "checkpoints" .storage.volume) }}
{{- include "neap.mountClaim" (list "data" .data.volume) }}
{{- end }}
{{- if and (eq $service "dispatcher") .job.file }}
- name: job
  mountPath: /etc/neap/job
  readOnly: true
  source:
    configMap:
      name: {{ include "neap.name" $root }}-job
      items:
        - {key: job.yaml, path: job.yaml}
        {{- range $name, $_ := .job.artifacts }}
        - {key: {{ include "neap.artifactKey" $name }}, path: {{ clean $name | toJson }}}
        {{- end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes a volume's name, a Secret's name and key, and the file's name. */}}
{{- define "neap.mountKey" }}
{{- $from := index . 1 }}
{{- if $from.name }}
- name: {{ first . }}
  mountPath: /etc/neap/{{ first . }}
  readOnly: true
  source: {secret: {secretName: {{ quote $from.name }}, items: [{key: {{ quote $from.key }}, path: {{ last . }}}]}}
{{- end }}
{{- end -}}

{{/* Takes a volume's name and a Secret's. */}}
{{- define "neap.mountSecret" }}
{{- if last . }}
- {name: {{ first . }}, mountPath: /etc/neap/{{ first . }}, readOnly: true, source: {secret: {secretName: {{ last . | quote }}}}}
{{- end }}
{{- end -}}

{{/* Takes a folder's name and a volume of the values. The name comes from the claim, since a pod that has one claim as two volumes never starts. */}}
{{- define "neap.mountClaim" }}
{{- $volume := last . }}
{{- if $volume.claim }}
- name: claim-{{ sha256sum $volume.claim | trunc 8 }}
  mountPath: /{{ first . }}
  {{- with $volume.subPath }}
  subPath: {{ quote . }}
  {{- end }}
  source: {persistentVolumeClaim: {claimName: {{ quote $volume.claim }}}}
{{- end }}
{{- end -}}

{{/* Changes when a value does that the service reads only as it starts, and so restarts that service and no other. */}}
{{- define "neap.checksum" -}}
{{- $values := (first .).Values }}{{ $service := last . -}}
{{- $read := list $values.nats.url $values.api.token (ternary $values.secrets.values $values.postgres.url (eq $service "taskmanager")) -}}
{{- if eq $service "dispatcher" }}{{ $read = concat $read (list $values.job.file $values.job.artifacts) }}{{ end -}}
{{- toJson $read | sha256sum -}}
{{- end -}}
