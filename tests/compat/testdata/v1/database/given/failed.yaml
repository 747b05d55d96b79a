# A job that fails at its fourth row.
name: failed
vertices:
  - {id: numbers, source: {generator: {sequence: {count: 9, splits: 1}}}}
  - {id: shares, input: numbers, transform: {select: 6 / (3 - i) AS share}}
  - {id: out, input: shares, sink: {discard: {}}}
