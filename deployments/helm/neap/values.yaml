# docs/deployment.md has a walk-through. A release needs image, postgres, nats, storage and api.
#
# A setting named ...From, credentials or ca is one key of a Secret that you have made in the release's namespace.

# Replaces NAME, the start of every object's name. That is RELEASE-neap, or RELEASE if that has "neap" in it.
# Keep "neap" in it: the alert for a service that is down finds its targets by that.
fullnameOverride: ""

# No image is published: build deployments/Dockerfile, and push it to a registry of yours.
image:
  repository: ""
  tag: "" # in quotes, since YAML would read 1.0 as 1
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets

# A database for this release alone. Set url or urlFrom.name.
postgres:
  url: "" # postgres://user:password@host:5432/name
  urlFrom: {name: "", key: url}
  # The authority of the server's certificate, for a URL with sslmode=verify-full.
  ca: {name: "", key: ca.crt}

# A server, or an account on one, for this release alone. Set url or urlFrom.name.
nats:
  url: "" # nats://host:4222 or tls://host:4222, with any user and password or token
  urlFrom: {name: "", key: url}
  credentials: {name: "", key: nats.creds} # a .creds file, or an NKey seed
  ca: {name: "", key: ca.crt}
  clientCertificateSecret: "" # a Secret with tls.crt and tls.key

# Where checkpoints, savepoints and artifacts go. Set s3.location or volume.claim.
storage:
  s3:
    location: "" # s3://BUCKET/PREFIX
    endpoint: "" # empty is Amazon S3, which needs a region
    region: ""
    # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Leave it empty to use the role of serviceAccount.
    credentialsSecret: ""
    ca: {name: "", key: ca.crt}
  # A ReadWriteMany claim, mounted at /checkpoints.
  volume: {claim: "", subPath: ""}
  # The default is the folder savepoints beside the checkpoints.
  savepointDir: ""

# The files of jobs' sources and sinks.
data:
  # A ReadWriteMany claim, mounted at /data, where relative paths start. Without one, /data cannot be written.
  volume: {claim: "", subPath: ""}
  # More folders and s3:// prefixes that submitted jobs may name.
  allowPaths: []

# The REST API and the web page. Set token, tokenFrom.name or noToken.
api:
  token: "" # it also guards every service's /metrics, unless podMonitor.tokenFrom is set
  tokenFrom: {name: "", key: token}
  noToken: false # lets in whoever reaches the gateway
  tls:
    secret: "" # a Secret with tls.crt and tls.key, for NAME-rest-gateway.NAMESPACE.svc
    ca: {name: "", key: ca.crt} # its authority, for Prometheus and KEDA
  # With noToken: the names that the gateway answers to, beside the Service's and the Ingress's.
  allowHosts: []
  service:
    type: ClusterIP
    port: 8081
    annotations: {}
  ingress:
    host: "" # setting it makes an Ingress
    className: ""
    annotations: {}
    tlsSecret: ""

# A job that comes with the release. Without one, submit jobs through the API.
job:
  file: "" # its text: --set-file job.file=job.yaml
  # application: a changed file upgrades the job, and the dispatchers exit when it ends. For a job that never ends.
  # submit: it is submitted once, and the cluster serves on when it ends. Change it with `neap upgrade`.
  mode: application
  params: {} # stored with the job, so a password belongs in secrets
  config: {} # such as execution.checkpointing.interval: 10s
  # UTF-8 files by the name that the job gives them: --set-file 'job.artifacts.owners\.csv=owners.csv'
  artifacts: {}
  from: "" # a savepoint to start from. It is part of the job's identity: leave it set afterwards.
  dropState: [] # vertex ids: at an upgrade their state is dropped if it no longer fits, and with from always

# What ${secret:NAME} stands for in a job. Only taskmanagers get these.
secrets:
  values: {} # NAME: value
  from: [] # names of Secrets, each of whose keys is a NAME

# Sets the number of taskmanagers from the dispatcher's advice.
autoscaling:
  # none: taskmanager.replicas.
  # keda: a ScaledObject that reads the API's /advice.
  # hpa: a HorizontalPodAutoscaler on the external metric neap_advised_taskmanagers, which an adapter must serve.
  # external: the chart leaves the number to `kubectl scale`, or to an autoscaler of yours.
  kind: none
  minReplicas: 1
  maxReplicas: 10
  # The advice is damped already, so Kubernetes need not wait as well.
  behavior:
    scaleUp: {stabilizationWindowSeconds: 0}
    scaleDown: {stabilizationWindowSeconds: 0}
  # For hpa: the labels of this release's series. The default is the one that podMonitor adds.
  metricLabels: {}
  # The dispatcher's --advice-* flags. Empty keeps the default.
  advice:
    window: ""
    catchUp: ""
    utilization: ""
    scaleDownDelay: ""

log:
  level: info
  format: json

# Each of the four services also takes these, which add to or replace those of allPods:
# podAnnotations, podLabels, nodeSelector, tolerations, affinity, topologySpreadConstraints,
# priorityClassName, env, volumes and volumeMounts.
restGateway:
  replicas: 2
  args: [] # more flags; see docs/configuration.md
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

dispatcher:
  replicas: 2
  args: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

jobmaster:
  replicas: 2
  args: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

taskmanager:
  replicas: 2
  # Your own program, with Go functions. What is empty comes from image.
  image: {repository: "", tag: ""}
  slots: 2 # a busy slot can use a core or more
  stateBudget: "" # such as 2GiB; the default is a third of the memory limit
  drainTimeoutSeconds: 60 # the pod's grace period is 15 seconds longer
  # A Secret with tls.crt, tls.key and ca.crt, for TLS between taskmanagers. For podMonitor, it names NAME-taskmanager.
  tlsSecret: ""
  args: []
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}

allPods:
  # Lists are joined with a service's own, and maps are merged.
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  env: []
  volumes: []
  volumeMounts: []
  # These replace the default, which spreads each service over nodes and zones as far as it can.
  topologySpreadConstraints: []
  # Both meet the restricted Pod Security level.
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}

# Lets a node drain evict one pod of each service at a time.
disruptionBudgets:
  enabled: true

# Neap never calls Kubernetes. The account is for a cloud role.
serviceAccount:
  existing: "" # the name of one of yours, in place of the chart's
  annotations: {}

# A PodMonitor of the Prometheus Operator for each service.
podMonitor:
  enabled: false
  labels: {} # those that your Prometheus selects monitors by
  interval: 15s
  # A token for every /metrics but the gateway's, in place of the API's. The dispatchers and jobmasters have no TLS.
  tokenFrom: {name: "", key: metrics-token}

# Refuses connections to the pods, but for those between taskmanagers and from these NetworkPolicy peers.
networkPolicy:
  enabled: false
  apiFrom: [] # clients, and the Ingress controller
  metricsFrom: [] # Prometheus
  kedaFrom: # used with autoscaling.kind: keda
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: keda}
