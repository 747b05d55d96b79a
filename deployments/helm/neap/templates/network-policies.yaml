{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- range $service, $_ := include "neap.services" . | fromYaml }}
{{- $peers := $policy.metricsFrom | default list }}
{{- if eq $service "taskmanager" }}
{{- $peers = append $peers (dict "podSelector" (dict "matchLabels" (include "neap.selector" (list $ $service) | fromYaml))) }}
{{- else if eq $service "rest-gateway" }}
{{- $peers = concat $peers ($policy.apiFrom | default list) }}
{{- if eq $.Values.autoscaling.kind "keda" }}{{ $peers = concat $peers ($policy.kedaFrom | default list) }}{{ end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "neap.metadata" (list $ $service) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "neap.selector" (list $ $service) | nindent 6 }}
  policyTypes: [Ingress]
  {{- /* A rule with no peers would let in everyone. */}}
  {{- with $peers }}
  ingress:
    - ports: [{port: {{ include "neap.port" $service }}}]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
{{- end }}
{{- end }}
