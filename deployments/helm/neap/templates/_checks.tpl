{{/* Fails with everything that is missing or at odds, so that one try shows it all. values.schema.json checks the types. */}}
{{- define "neap.check" -}}
{{- $problems := include "neap.problems" . | splitList "\n" | compact -}}
{{- if $problems -}}
{{- fail (printf "\n\nThe values need these changes (docs/deployment.md has an example):\n  - %s" (join "\n  - " $problems)) -}}
{{- end -}}
{{- end -}}

{{/* One line for each. */}}
{{- define "neap.problems" -}}
{{- with .Values }}

{{- if not (and .image.repository .image.tag) }}
Set image.repository and image.tag. No image is published: build deployments/Dockerfile, and push it to your registry.
{{- end }}
{{- if eq (empty .postgres.url) (empty .postgres.urlFrom.name) }}
Set exactly one of postgres.url (postgres://user:password@host:5432/name) and postgres.urlFrom.name (a Secret that holds it).
{{- end }}
{{- if eq (empty .nats.url) (empty .nats.urlFrom.name) }}
Set exactly one of nats.url (nats://host:4222) and nats.urlFrom.name (a Secret that holds it).
{{- end }}
{{- if eq (empty .storage.s3.location) (empty .storage.volume.claim) }}
Set exactly one of storage.s3.location (s3://BUCKET/PREFIX) and storage.volume.claim (a ReadWriteMany claim), for checkpoints.
{{- end }}
{{- $onS3 := or .storage.s3.location (hasPrefix "s3://" (.storage.savepointDir | default "")) (hasPrefix "s3://" (.job.from | default "")) }}
{{- if and $onS3 (not (or .storage.s3.endpoint .storage.s3.region)) }}
Set storage.s3.region for Amazon S3, or storage.s3.endpoint for another server.
{{- end }}
{{- if ne 1 (len (compact (list .api.token .api.tokenFrom.name .api.noToken))) }}
Set exactly one of api.token, api.tokenFrom.name (a Secret that holds it) and api.noToken=true (anyone who reaches the API may run jobs).
{{- end }}

{{- if and (not .job.file) (or .job.params .job.config .job.artifacts .job.from .job.dropState) }}
Set job.file, as in --set-file job.file=job.yaml: job.params, config, artifacts, from and dropState apply to it.
{{- end }}
{{- if and .job.file (not (contains "vertices" .job.file)) }}
job.file has no vertices. It takes the job's text and not a path: use --set-file job.file=job.yaml.
{{- end }}
{{- $bytes := len (.job.file | default "") }}
{{- range $name, $text := .job.artifacts }}
{{- $bytes = add $bytes (len $text) }}
{{- if or (isAbs $name) (hasPrefix ".." (clean $name)) (has (clean $name) (list "." "job.yaml")) }}
job.artifacts cannot have {{ quote $name }}: name a file in or below the job's folder, other than job.yaml.
{{- end }}
{{- if ne $text (list $text | toJson | fromJsonArray | first) }}
job.artifacts has {{ quote $name }}, which is not UTF-8 text. Put it on data.volume, and give the job its absolute path.
{{- end }}
{{- end }}
{{- if gt $bytes 524288 }}
job.file and job.artifacts have {{ $bytes }} bytes, and a release has room for 512 KiB. Put large artifacts on data.volume, and give the job their absolute paths.
{{- end }}

{{- if not (or .taskmanager.stateBudget (dig "resources" "limits" "memory" "" .taskmanager)) }}
Set taskmanager.resources.limits.memory or taskmanager.stateBudget. Otherwise each taskmanager would count on a third of its node's memory.
{{- end }}
{{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
Set autoscaling.maxReplicas to at least autoscaling.minReplicas, which is {{ int .autoscaling.minReplicas }}.
{{- end }}
{{- if and (eq .autoscaling.kind "hpa") (not (or .podMonitor.enabled .autoscaling.metricLabels)) }}
Set podMonitor.enabled=true, or autoscaling.metricLabels if you scrape the dispatchers another way: the HPA must find this release's neap_advised_taskmanagers.
{{- end }}
{{- if and .networkPolicy.enabled .api.ingress.host (not .networkPolicy.apiFrom) }}
Set networkPolicy.apiFrom to the Ingress controller's pods, which the policy would shut out.
{{- end }}
{{- if and .networkPolicy.enabled .podMonitor.enabled (not .networkPolicy.metricsFrom) }}
Set networkPolicy.metricsFrom to Prometheus's pods, which the policy would shut out.
{{- end }}

{{- end }}
{{- end -}}
