apiVersion: v1
kind: ServiceAccount
metadata:
  name: triage
  namespace: ai
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ai-triage
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: triage-keys
  namespace: ai
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: secrets-manager}
  target: {name: triage-keys}
  data:
    - secretKey: helpdesk-token
      remoteRef: {key: ai/triage/helpdesk-token}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: triage-env
  namespace: ai
data:
  PORT: "8080"
  LOG_LEVEL: INFO
  REDIS_URL: redis://redis.ai.svc.cluster.local:6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: triage
  namespace: ai
  labels:
    app.kubernetes.io/name: triage
    tier: agent
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: triage
  template:
    metadata:
      labels:
        app.kubernetes.io/name: triage
        tier: agent
    spec:
      serviceAccountName: triage
      containers:
        - name: triage
          image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/triage:3.2.0
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: triage-env}
          env:
            - name: HELPDESK_TOKEN
              valueFrom:
                secretKeyRef: {name: triage-keys, key: helpdesk-token}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: 500m, memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: triage
  namespace: ai
  labels:
    app.kubernetes.io/name: triage
    tier: agent
spec:
  selector:
    app.kubernetes.io/name: triage
  ports:
    - {name: http, port: 80, targetPort: http}
