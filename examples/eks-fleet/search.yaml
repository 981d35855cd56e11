apiVersion: v1
kind: ServiceAccount
metadata:
  name: search
  namespace: ai
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ai-search
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: search-keys
  namespace: ai
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: secrets-manager}
  target: {name: search-keys}
  data:
    - secretKey: index-token
      remoteRef: {key: ai/search/index-token}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: search-env
  namespace: ai
data:
  PORT: "8080"
  LOG_LEVEL: INFO
  REDIS_URL: redis://redis.ai.svc.cluster.local:6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: ai
  labels:
    app.kubernetes.io/name: search
    tier: agent
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: search
  template:
    metadata:
      labels:
        app.kubernetes.io/name: search
        tier: agent
    spec:
      serviceAccountName: search
      containers:
        - name: search
          image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/search:2.0.4
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: search-env}
          env:
            - name: INDEX_TOKEN
              valueFrom:
                secretKeyRef: {name: search-keys, key: index-token}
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
  name: search
  namespace: ai
  labels:
    app.kubernetes.io/name: search
    tier: agent
spec:
  selector:
    app.kubernetes.io/name: search
  ports:
    - {name: http, port: 80, targetPort: http}
