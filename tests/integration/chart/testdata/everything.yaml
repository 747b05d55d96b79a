# Every feature that can be on at once, with all that is confidential in the user's own Secrets.
image: {repository: registry.example/neap, tag: "2", pullSecrets: [registry]}
postgres:
  urlFrom: {name: connections, key: postgres}
  ca: {name: certificate}
nats:
  urlFrom: {name: connections, key: nats}
  credentials: {name: connections}
  ca: {name: certificate}
  clientCertificateSecret: certificate
storage:
  s3:
    location: s3://neap/checkpoints
    endpoint: https://s3.example
    region: us-east-1
    credentialsSecret: s3
    ca: {name: certificate}
  savepointDir: s3://neap/savepoints
data:
  volume: {claim: files}
  allowPaths: [s3://neap/others]
api:
  tokenFrom: {name: connections}
  tls: {secret: certificate, ca: {name: certificate}}
  service: {port: 443, annotations: {team: streams}}
  ingress: {host: neap.example, className: public, annotations: {team: streams}, tlsSecret: public-certificate}
job:
  file: |
    name: owners
    vertices:
      - {id: cars, source: {generator: {cars: {count: 4}}, rate: 100}}
      - id: owned
        input: cars
        lookup: {artifact: ./tables/owners.csv, format: csv, columns: "id BIGINT, owner STRING", key-by: car = id}
      - id: noted
        input: owned
        transform: {select: "owner, '${note}' AS note, '${large}' AS large"}
      - id: stored
        input: noted
        sink:
          postgres: {url: "${secret:RESULTS}", table: results}
  params: {note: "$$5 or $(NEAP_TOKEN)", large: 1000000}
  config: {execution.checkpointing.interval: 200ms, heartbeat.timeout: 1m, heartbeat.interval: 200ms}
  artifacts:
    ./tables/owners.csv: "id,owner\r\n0,Zoë\r\n1,Zoë\r\n2,Zoë\r\n3,Zoë\r\n"
  dropState: [cars]
secrets:
  values: {UNUSED: a-job-password}
  from: [job-secrets]
autoscaling:
  kind: keda
  maxReplicas: 6
  advice: {window: 10s, catchUp: 2m, utilization: 0.8, scaleDownDelay: 1m}
log: {level: info, format: text}
dispatcher:
  args: [--retention=24h]
taskmanager:
  image: {repository: registry.example/own-neap}
  slots: 1
  stateBudget: 256MiB
  drainTimeoutSeconds: 120
  tlsSecret: certificate
  nodeSelector: {pool: workers}
  env: [{name: GOGC, value: "200"}]
  volumes: [{name: scratch, emptyDir: {}}]
  volumeMounts: [{name: scratch, mountPath: /scratch}]
allPods:
  podLabels: {team: streams}
  podAnnotations: {team: streams}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: streams, operator: Exists}]
  env: [{name: TZ, value: UTC}]
serviceAccount:
  annotations: {team: streams}
podMonitor: {enabled: true, labels: {release: prometheus}, tokenFrom: {name: connections}}
networkPolicy:
  enabled: true
  apiFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
