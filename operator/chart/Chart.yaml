apiVersion: v2
name: plimsoll
description: The plimsoll operator, its custom resources and, optionally, the admission policy
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
