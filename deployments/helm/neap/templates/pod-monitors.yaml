{{- if .Values.podMonitor.enabled }}
{{- range $service, $_ := include "neap.services" . | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "neap.metadata" (list $ $service) | nindent 2 }}
    {{- with $.Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "neap.selector" (list $ $service) | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/instance, app.kubernetes.io/component]
  podMetricsEndpoints:
    - port: http
      path: /metrics
      scheme: {{ include "neap.scheme" (list $ $service) }}
      interval: {{ $.Values.podMonitor.interval }}
      {{- with include "neap.serviceTokenKey" (list $ $service) }}
      authorization:
        type: Bearer
        credentials: {{ . }}
      {{- end }}
      {{- with include "neap.tlsSecret" (list $ $service) }}
      {{- /* Prometheus dials a pod's address, which no certificate has. */}}
      tlsConfig:
        {{- if eq $service "taskmanager" }}
        serverName: {{ include "neap.name" $ }}-taskmanager
        ca: {secret: {name: {{ quote . }}, key: ca.crt}}
        {{- else }}
        serverName: {{ include "neap.apiHost" $ }}
        {{- if $.Values.api.tls.ca.name }}
        ca: {secret: {{ toJson $.Values.api.tls.ca }}}
        {{- end }}
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}
