apiVersion: v1
kind: ServiceAccount
metadata:
  name: invoices
  namespace: ai
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ai-invoices
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: invoices-keys
  namespace: ai
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: secrets-manager}
  target: {name: invoices-keys}
  data:
    - secretKey: erp-token
      remoteRef: {key: ai/invoices/erp-token}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: invoices-env
  namespace: ai
data:
  PORT: "8080"
  LOG_LEVEL: INFO
  REDIS_URL: redis://redis.ai.svc.cluster.local:6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
  namespace: ai
  labels:
    app.kubernetes.io/name: invoices
    tier: agent
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: invoices
  template:
    metadata:
      labels:
        app.kubernetes.io/name: invoices
        tier: agent
    spec:
      serviceAccountName: invoices
      containers:
        - name: invoices
          image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/invoices:1.8.1
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: invoices-env}
          env:
            - name: ERP_TOKEN
              valueFrom:
                secretKeyRef: {name: invoices-keys, key: erp-token}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: 500m, memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: invoices
  namespace: ai
  labels:
    app.kubernetes.io/name: invoices
    tier: agent
spec:
  selector:
    app.kubernetes.io/name: invoices
  ports:
    - {name: http, port: 80, targetPort: http}
