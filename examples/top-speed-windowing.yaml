# Each time a car has gone more than 50 m further, print its fastest reading of the last 10 seconds.
# The job never ends. docs/jobs.md explains every field.
name: top-speed-windowing

params: # defaults; change one with -p, as in -p cars=100
  cars: 6
  rate: 60 # readings a second, of all cars together

config:
  scheduler-mode: reactive # spread over every taskmanager there is
  execution.checkpointing.interval: 10s

vertices:
  # Made-up readings with the columns car, speed (km/h), distance (m) and ts.
  - id: cars
    source:
      generator:
        cars:
          count: ${cars}
      event-time: {column: ts}
      rate: ${rate}

  # One window per car. It is the job's state, and survives rescales and failures.
  - id: top-speed
    input: cars
    window:
      key-by: car
      global:
        trigger: {delta: {of: distance, threshold: 50}}
        evictor: {time: 10s}
      max-by: speed

  # JSON lines on the taskmanager's standard output.
  - id: results
    input: top-speed
    sink:
      print: {}
