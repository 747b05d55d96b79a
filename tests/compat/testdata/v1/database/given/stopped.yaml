# A job that is rescaled, and then stopped with a savepoint.
name: stopped
config: {scheduler-mode: adaptive, parallelism.default: 1}
vertices:
  - {id: cars, source: {generator: {cars: {count: 2}}, rate: 20}}
  - {id: fastest, input: cars, aggregate: {key-by: car, select: "car, MAX(speed) AS fastest"}}
  - {id: out, input: fastest, sink: {discard: {}}}
