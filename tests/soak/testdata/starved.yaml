# It needs more slots than the cluster has.
name: starved-${number}
config: {scheduler-mode: adaptive}
vertices:
  - {id: in, parallelism: {min: 50}, source: {generator: {sequence: {}}}}
  - {id: out, input: in, sink: {discard: {}}}
