name: some-cars
config: {execution.checkpointing.interval: 200ms, heartbeat.timeout: 1m, heartbeat.interval: 200ms}
vertices:
  - {id: cars, source: {generator: {cars: {}}, rate: 100}}
  - {id: out, input: cars, sink: {file: {path: results, format: json}}}
