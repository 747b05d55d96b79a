# Keep each car's latest top speed in a Postgres table. The job never ends. docs/postgres.md explains the sink.
#
#   export NEAP_SECRET_DB=postgres://USER:PASSWORD@localhost:5432/DATABASE
#   psql "$NEAP_SECRET_DB" -c 'CREATE TABLE top_speeds (car integer PRIMARY KEY, speed integer NOT NULL, distance double precision, ts timestamptz)'
#   neap run examples/top-speed-to-postgres.yaml
name: top-speed-to-postgres

params:
  cars: 6
  rate: 60 # readings a second, of all cars together

vertices:
  # Made-up readings with the columns car, speed (km/h), distance (m) and ts.
  - id: cars
    source:
      generator:
        cars:
          count: ${cars}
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

  # One row for each car, brought up to date at each checkpoint. Without upsert-key, every result is appended.
  - id: results
    input: top-speed
    sink:
      postgres: {url: "${secret:DB}", table: top_speeds, upsert-key: car}
