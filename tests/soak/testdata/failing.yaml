# It fails at a bad row, after some checkpoints. They are kept until its retention has passed.
name: failing-${number}
vertices:
  - {id: in, source: {generator: {sequence: {splits: 1, select: "MOD(i, 5) AS k, i"}}, rate: 100}}
  - {id: counted, input: in, aggregate: {key-by: k, select: "i, COUNT(*) AS seen"}}
  - {id: divided, input: counted, transform: {select: "seen / (60 - i) AS share"}}
  - {id: out, input: divided, sink: {file: {path: "output/${number}", format: json}}}
