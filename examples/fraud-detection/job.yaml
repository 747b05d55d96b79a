# Finds cards that are tested with tiny payments and then used. It needs this folder's binary:
#   go run . run job.yaml
name: fraud-detection
params: {payments: 2000, rate: 1000, output: reports}
vertices:
  - id: payments
    source:
      custom: {function: simulated-payments, options: {count: "${payments}"}}
      columns: card STRING, amount DECIMAL(12,2), ts TIMESTAMP
      event-time: {column: ts}
      rate: ${rate}

  - id: alerts
    input: payments
    process:
      function: detect-card-testing
      options: {probe-below: 1.00, within: 1m}
      key-by: card
      columns: card STRING, amount DECIMAL(12,2), ts TIMESTAMP, probes BIGINT
      on-error: skip

  - id: shown
    input: alerts
    sink: {print: {}}

  - id: filed
    input: alerts
    sink:
      custom: {function: reports, options: {path: "${output}"}}
