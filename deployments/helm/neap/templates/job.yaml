{{- if .Values.job.file }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "neap.metadata" (list . "job") | nindent 2 }}
data:
  job.yaml: {{ quote .Values.job.file }}
  {{- range $name, $text := .Values.job.artifacts }}
  {{ include "neap.artifactKey" $name }}: {{ quote $text }}
  {{- end }}
{{- end }}
