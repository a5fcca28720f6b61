apiVersion: v2
name: veche
description: "A decision service for Kafka: answers with evidence, proofs and a replayable trace."
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
