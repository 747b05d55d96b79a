{{- if .Values.disruptionBudgets.enabled }}
{{- range $service, $_ := include "neap.services" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "neap.metadata" (list $ $service) | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* No pod is ready while Postgres or NATS is away, nor a dispatcher whose application has ended. That must not block a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "neap.selector" (list $ $service) | nindent 6 }}
{{- end }}
{{- end }}
