name: windows-${number}
vertices:
  - {id: in, source: {generator: {cars: {count: 20}}, event-time: {column: ts}, rate: 200}}
  - {id: fastest, input: in, window: {key-by: car, tumble: 5s, select: "car, window_end, MAX(speed) AS speed"}}
  - {id: out, input: fastest, sink: {discard: {}}}
