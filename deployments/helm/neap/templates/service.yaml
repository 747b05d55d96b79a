apiVersion: v1
kind: Service
metadata:
  {{- include "neap.metadata" (list . "rest-gateway") | nindent 2 }}
  {{- with .Values.api.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.api.service.type }}
  selector: {{- include "neap.selector" (list . "rest-gateway") | nindent 4 }}
  ports:
    {{- $scheme := include "neap.scheme" (list . "rest-gateway") }}
    - name: {{ $scheme }}
      appProtocol: {{ $scheme }}
      port: {{ int .Values.api.service.port }}
      targetPort: http
