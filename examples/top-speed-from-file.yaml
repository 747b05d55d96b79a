# The top-speed job on readings of your own. It ends when it has read them all.
#
#   neap run examples/top-speed-from-file.yaml -p input=cars.csv -p output=top-speeds
name: top-speed-from-file

params: # input and output have no default, so they must be given
  rate: 0 # readings a second; 0 is unlimited

config:
  scheduler-mode: reactive
  execution.checkpointing.interval: 1s # results become final at each checkpoint

vertices:
  # CSV with the header car,speed,distance,ts.
  - id: cars
    source:
      file: {path: "${input}", format: csv}
      columns: car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP
      event-time: {column: ts}
      rate: ${rate}

  # Each time a car has gone more than 50 m further, its fastest reading of the last 10 seconds.
  - id: top-speed
    input: cars
    window:
      key-by: car
      global:
        trigger: {delta: {of: distance, threshold: 50}}
        evictor: {time: 10s}
      max-by: speed

  # A folder of JSON lines, with each result exactly once.
  - id: results
    input: top-speed
    sink:
      file: {path: "${output}", format: json}
