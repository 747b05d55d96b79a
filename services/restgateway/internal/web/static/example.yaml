# Each made-up car's top speed, every five seconds. It runs until you stop it.
name: top-speeds

params:
  cars: 20
  rate: 500 # readings a second

vertices:
  - id: cars
    source:
      generator:
        cars:
          count: ${cars}
      event-time: {column: ts}
      rate: ${rate}

  - id: top-speed
    input: cars
    window:
      key-by: car
      tumble: 5s
      select: car, window_end, MAX(speed) AS speed

  - id: results
    input: top-speed
    sink:
      discard: {}
