# Laid over docker-compose.yml, it runs two of each of Neap's services, so that the cluster outlives any one of them:
#
#   docker compose -f docker-compose.yml -f deployments/compose/replicated.yml up --build -d
#
# Each gateway takes a port of the range NEAP_API_PORTS. Postgres and NATS stay single, and jobs wait while either is away.

services:
  rest-gateway:
    deploy: {replicas: 2}
    ports: !override
      - "127.0.0.1:${NEAP_API_PORTS:-8081-8082}:8081"
  dispatcher:
    deploy: {replicas: 2}
  jobmaster:
    deploy: {replicas: 2}
  taskmanager:
    deploy: {replicas: 2}
  nats:
    command: [--config, /nats.conf]
    configs:
      - {source: nats, target: /nats.conf}

configs:
  nats:
    # By default JetStream confirms a message before it is on disk, and no sink can keep what a crash then loses.
    content: |
      http_port: 8222
      jetstream {
        store_dir: /streams
        sync_interval: always
      }
