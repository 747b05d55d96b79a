# The least that a release needs.
image: {repository: registry.example/neap, tag: "1"}
postgres: {url: "postgres://neap:database-password@postgres.example/neap"}
nats: {url: "nats://neap:nats-password@nats.example:4222"}
storage:
  volume: {claim: shared, subPath: checkpoints}
api: {token: the-token-of-the-chart-tests}
