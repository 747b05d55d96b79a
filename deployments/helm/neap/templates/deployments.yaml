{{- include "neap.check" . }}
{{- range $service, $key := include "neap.services" . | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "neap.metadata" (list $ $service) | nindent 2 }}
    app.kubernetes.io/component: {{ $service }}
spec:
  {{- if eq $service "taskmanager" }}
  {{- with include "neap.taskmanagerReplicas" $ }}
  replicas: {{ . }}
  {{- end }}
  {{- /* A new taskmanager takes its share of the jobs before an old one drains, so their state always has room. */}}
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  {{- else }}
  replicas: {{ int (get $.Values $key).replicas }}
  {{- /* The old replicas leave at about the same time, so one with the old job file has little chance to lead again. */}}
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels: {{- include "neap.selector" (list $ $service) | nindent 6 }}
  template:
    {{- include "neap.pod" (list $ $service) | nindent 4 }}
{{- end }}
