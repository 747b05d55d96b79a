apiVersion: v2
name: neap
description: Stateful stream jobs that use whatever workers exist.
type: application
version: 0.1.0
# The gateway's preStop hook is a sleep action, since the image has no program that sleeps.
kubeVersion: ">=1.30.0-0"
keywords: [streaming, stream-processing, flink]
