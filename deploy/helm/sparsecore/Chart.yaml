apiVersion: v2
name: sparsecore
description: Scores industrial log events for attacks, on a primary and any number of replicas.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
