apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
  namespace: ai
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: redis
    spec:
      containers:
        - name: redis
          image: redis:7.4
          ports:
            - {name: redis, containerPort: 6379}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
  namespace: ai
spec:
  selector:
    app.kubernetes.io/name: redis
  ports:
    - {name: redis, port: 6379}
