apiVersion: v1
kind: ServiceAccount
metadata:
  name: summarizer
  namespace: ai
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ai-search
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: summarizer-keys
  namespace: ai
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: secrets-manager}
  target: {name: summarizer-keys}
  data:
    - secretKey: wiki-token
      remoteRef: {key: ai/summarizer/wiki-token}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: summarizer-env
  namespace: ai
data:
  PORT: "8080"
  LOG_LEVEL: INFO
  REDIS_URL: redis://redis.ai.svc.cluster.local:6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: summarizer
  namespace: ai
  labels:
    app.kubernetes.io/name: summarizer
    tier: agent
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: summarizer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: summarizer
        tier: agent
    spec:
      serviceAccountName: summarizer
      containers:
        - name: summarizer
          image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/summarizer:0.9.0
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: summarizer-env}
          env:
            - name: WIKI_TOKEN
              valueFrom:
                secretKeyRef: {name: summarizer-keys, key: wiki-token}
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
  name: summarizer
  namespace: ai
  labels:
    app.kubernetes.io/name: summarizer
    tier: agent
spec:
  selector:
    app.kubernetes.io/name: summarizer
  ports:
    - {name: http, port: 80, targetPort: http}
