# A Neap cluster that runs the example job.
#
#   docker compose up --build
#   docker compose up -d --scale taskmanager=3
#
# NEAP_API_PORT and NEAP_NATS_PORT change the published ports, NEAP_DATA_DIR the folder for
# your files, and NEAP_USER the uid:gid that owns what jobs write there. With NEAP_TOKEN, the API
# requires that token.

x-neap: &neap
  build:
    context: .
    dockerfile: deployments/Dockerfile
  user: "${NEAP_USER:-1000:1000}"
  restart: on-failure
  volumes:
    - checkpoints:/checkpoints
    - "${NEAP_DATA_DIR:-./data}:/data"
  healthcheck:
    test: [CMD, neap, health]
    interval: 2s
    timeout: 6s
    retries: 5
    start_period: 1m

x-master-environment: &master-environment
  NEAP_NATS: nats://nats:4222
  NEAP_DATABASE: postgres://neap:neap@postgres:5432/neap?sslmode=disable
  NEAP_LISTEN: ":8081"

x-master-needs: &master-needs
  postgres: {condition: service_healthy}
  nats: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: on-failure
    environment: {POSTGRES_USER: neap, POSTGRES_PASSWORD: neap, POSTGRES_DB: neap}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that initialises the volume listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=neap]
      interval: 2s
      retries: 5
      # The first start makes the database, which a busy machine takes minutes over.
      start_period: 5m

  nats:
    image: nats:2.15-alpine
    restart: on-failure
    # JetStream is for jobs' own streams. The cluster does not use it.
    command: [--http_port, "8222", --jetstream, --store_dir, /streams]
    volumes:
      - streams:/streams
    ports:
      - "127.0.0.1:${NEAP_NATS_PORT:-4222}:4222"
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 5
      start_period: 1m

  rest-gateway:
    <<: *neap
    # The port is published on loopback alone. The other containers call it by the service's name.
    command: [rest-gateway, --no-token, --allow-host, rest-gateway]
    environment:
      <<: *master-environment
      NEAP_TOKEN: "${NEAP_TOKEN:-}"
    volumes: []
    ports:
      - "127.0.0.1:${NEAP_API_PORT:-8081}:8081"
    depends_on: *master-needs

  dispatcher:
    <<: *neap
    command: [dispatcher, --allow-path, /data, --savepoint-dir, /data/savepoints, --submit, /examples/top-speed-windowing.yaml]
    environment: *master-environment
    depends_on: *master-needs

  jobmaster:
    <<: *neap
    command: [jobmaster]
    environment: *master-environment
    depends_on: *master-needs

  taskmanager:
    <<: *neap
    command: [taskmanager, --slots, "2"]
    environment:
      NEAP_NATS: nats://nats:4222
      NEAP_LISTEN: ":6121"
    # Lines such as NEAP_SECRET_ALERTS_DB=postgres://..., for ${secret:ALERTS_DB} in a job.
    env_file:
      - {path: secrets.env, required: false}
    # Longer than --drain-timeout.
    stop_grace_period: 40s
    # Compose stops a service before those that it depends on, so the last
    # taskmanager can take its final checkpoint while the masters still run.
    depends_on:
      dispatcher: {condition: service_started}
      jobmaster: {condition: service_started}
      data-folder: {condition: service_completed_successfully}

  # Runs for a moment. It opens the data folder to all users, unless the taskmanagers' user owns it.
  data-folder:
    image: nats:2.15-alpine
    environment: {OWNER: "${NEAP_USER:-1000:1000}"}
    entrypoint: [sh, -c, '[ "$$(stat -c %u /data)" = "$${OWNER%:*}" ] || chmod 1777 /data || true']
    network_mode: none
    volumes:
      - "${NEAP_DATA_DIR:-./data}:/data"

volumes:
  database:
  checkpoints:
  streams:
