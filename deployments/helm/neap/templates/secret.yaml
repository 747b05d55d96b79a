{{- $data := dict "postgres-url" .Values.postgres.url "nats-url" .Values.nats.url "token" .Values.api.token }}
{{- range $key, $value := $data }}
{{- if not $value }}{{ $_ := unset $data $key }}{{ end }}
{{- end }}
{{- range $name, $value := .Values.secrets.values }}
{{- $_ := set $data (printf "secret.%s" $name) $value }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "neap.metadata" (list .) | nindent 2 }}
data:
  {{- range $key, $value := $data }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
