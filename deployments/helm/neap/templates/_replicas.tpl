{{/*
The taskmanagers' replicas field, or nothing if that is an autoscaler's.

Kubernetes resets a field that its last owner leaves out, so turning an autoscaler on would shrink a
running cluster to one taskmanager. The present number is therefore repeated until another has set it.
*/}}
{{- define "neap.taskmanagerReplicas" -}}
{{- if eq .Values.autoscaling.kind "none" -}}
{{- int .Values.taskmanager.replicas -}}
{{- else -}}
{{- $live := lookup "apps/v1" "Deployment" .Release.Namespace (printf "%s-taskmanager" (include "neap.name" .)) -}}
{{- $owners := list -}}
{{- range dig "metadata" "managedFields" list $live -}}
{{- if hasKey (dig "fieldsV1" "f:spec" dict .) "f:replicas" }}{{ $owners = append $owners (.subresource | default "whole") }}{{ end -}}
{{- end -}}
{{- if and $owners (not (has "scale" $owners)) }}{{ int $live.spec.replicas }}{{ end -}}
{{- end -}}
{{- end -}}
