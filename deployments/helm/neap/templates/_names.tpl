{{/* At most 50 characters, so that every name made from it is still a DNS label. */}}
{{- define "neap.name" -}}
{{- $name := ternary .Release.Name (printf "%s-neap" .Release.Name) (contains "neap" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* Each service's command, and its key in the values. */}}
{{- define "neap.services" -}}
rest-gateway: restGateway
dispatcher: dispatcher
jobmaster: jobmaster
taskmanager: taskmanager
{{- end -}}

{{/* Takes a service's command. */}}
{{- define "neap.port" -}}
{{- ternary 6121 8081 (eq . "taskmanager") -}}
{{- end -}}

{{/* Takes the root and a service's command. It is empty if that service speaks plain HTTP. */}}
{{- define "neap.tlsSecret" -}}
{{- $values := (first .).Values -}}
{{- get (dict "rest-gateway" $values.api.tls.secret "taskmanager" $values.taskmanager.tlsSecret) (last .) | default "" -}}
{{- end -}}

{{/* Takes the root and a service's command. */}}
{{- define "neap.scheme" -}}
{{- if include "neap.tlsSecret" . }}https{{ else }}http{{ end -}}
{{- end -}}

{{- define "neap.apiHost" -}}
{{- include "neap.name" . }}-rest-gateway.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "neap.apiURL" -}}
{{- include "neap.scheme" (list . "rest-gateway") }}://{{ include "neap.apiHost" . }}:{{ int .Values.api.service.port }}
{{- end -}}

{{/* Takes the root and a service's command. */}}
{{- define "neap.selector" -}}
app.kubernetes.io/name: neap
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "neap.labels" -}}
app.kubernetes.io/name: neap
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes the root, and what follows the release's name in the object's, if anything. */}}
{{- define "neap.metadata" -}}
{{- $root := first . -}}
name: {{ prepend (rest .) (include "neap.name" $root) | join "-" }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "neap.labels" $root | nindent 2 }}
{{- end -}}

{{/* The name and key of a setting's Secret. Takes the root, the setting's ...From, and its key in the chart's own Secret. */}}
{{- define "neap.secretKey" -}}
{{- $from := index . 1 -}}
{{- if $from.name }}{{ toJson $from }}{{ else }}{{ dict "name" (include "neap.name" (first .)) "key" (last .) | toJson }}{{ end -}}
{{- end -}}

{{/* It is empty if there is no token. */}}
{{- define "neap.tokenKey" -}}
{{- if not .Values.api.noToken }}{{ include "neap.secretKey" (list . .Values.api.tokenFrom "token") }}{{ end -}}
{{- end -}}

{{/* The token that one service requires. Takes the root and the service. */}}
{{- define "neap.serviceTokenKey" -}}
{{- $own := (first .).Values.podMonitor.tokenFrom -}}
{{- if and $own.name (ne (last .) "rest-gateway") }}{{ toJson $own }}{{ else }}{{ include "neap.tokenKey" (first .) }}{{ end -}}
{{- end -}}

{{/* A scalar as text. Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- define "neap.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end -}}

{{/* An artifact's key in the ConfigMap, where its name may not be allowed. */}}
{{- define "neap.artifactKey" -}}
artifact-{{ sha256sum . | trunc 16 }}
{{- end -}}
