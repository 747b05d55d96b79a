{{- /* The advice is the wanted number of pods, so the target is an average of 1 for each. */}}
{{- $name := include "neap.name" . }}
{{- $token := include "neap.tokenKey" . | fromYaml }}
{{- with .Values.autoscaling }}

{{- if eq .kind "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "neap.metadata" (list $ "taskmanager") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-taskmanager}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  {{- with .behavior }}
  behavior: {{- toYaml . | nindent 4 }}
  {{- end }}
  metrics:
    - type: External
      external:
        metric:
          name: neap_advised_taskmanagers
          selector:
            matchLabels: {{- .metricLabels | default (dict "app_kubernetes_io_instance" $.Release.Name) | toYaml | nindent 14 }}
        target: {type: AverageValue, averageValue: "1"}
{{- end }}

{{- if eq .kind "keda" }}
{{- $ca := $.Values.api.tls.ca }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "neap.metadata" (list $) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-taskmanager}
  minReplicaCount: {{ int .minReplicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  {{- with .behavior }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml . | nindent 8 }}
  {{- end }}
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: {{ include "neap.apiURL" $ }}/advice
        valueLocation: taskmanagers
        targetValue: "1"
      {{- if $token }}
        authMode: bearer
      authenticationRef: {name: {{ $name }}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "neap.metadata" (list $) | nindent 2 }}
spec:
  secretTargetRef:
    - {parameter: token, name: {{ quote $token.name }}, key: {{ quote $token.key }}}
    {{- if $ca.name }}
    - {parameter: ca, name: {{ quote $ca.name }}, key: {{ quote $ca.key }}}
    {{- end }}
      {{- end }}
{{- end }}

{{- end }}
