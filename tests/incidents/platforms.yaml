# Working platforms, for incidents to break. README.md explains the format.

# What every platform finds in the cluster, beside the objects that `plimsoll policy` prints.
definitions:
  - {apiVersion: secrets-store.csi.x-k8s.io/v1, kind: SecretProviderClass, scope: Namespaced}
  - {apiVersion: secrets-store.csi.x-k8s.io/v1, kind: SecretProviderClassPodStatus, scope: Namespaced}
  - {apiVersion: external-secrets.io/v1, kind: ExternalSecret, scope: Namespaced}
  - {apiVersion: external-secrets.io/v1, kind: SecretStore, scope: Namespaced}
  - {apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, scope: Cluster}
  - {apiVersion: opentelemetry.io/v1alpha1, kind: Instrumentation, scope: Namespaced}
  - {apiVersion: policies.kubewarden.io/v1, kind: PolicyServer, scope: Cluster}
  - {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy, scope: Cluster}

objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: kubewarden}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: agents}}
  - apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    metadata: {name: secrets-store.csi.k8s.io}
    spec: {attachRequired: false, podInfoOnMount: true, volumeLifecycleModes: [Ephemeral]}
  - apiVersion: external-secrets.io/v1
    kind: ClusterSecretStore
    metadata: {name: secret-manager}
    spec: {provider: {gcpsm: {projectID: example-project}}}
  - apiVersion: opentelemetry.io/v1alpha1
    kind: Instrumentation
    metadata: {name: otel-instrumentation, namespace: monitoring}
    spec: {exporter: {endpoint: "http://collector.monitoring:4318"}}
  - apiVersion: v1
    kind: Service
    metadata: {name: agent-gateway, namespace: agents}
    spec: {selector: {app: agent-gateway}, ports: [{name: http, port: 80, targetPort: 8000}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: agent-gateway, namespace: agents}
    spec:
      selector: {matchLabels: {app: agent-gateway}}
      template:
        metadata: {labels: {app: agent-gateway}}
        spec: {containers: [{name: gateway, image: "registry.example/gateway:1.0.0"}]}

# What other projects' controllers write on an object that is in order, by kind.
statuses:
  ExternalSecret:
    conditions: [{type: Ready, status: "True", reason: SecretSynced, message: secret synced}]
  ClusterSecretStore:
    capabilities: ReadWrite
    conditions: [{type: Ready, status: "True", reason: Valid, message: store validated}]
  ClusterAdmissionPolicy:
    policyStatus: active
    mode: protect
    conditions: [{type: PolicyActive, status: "True", reason: PolicyActive}]

# What each webhook adds to a pod. These are cut down from ../fixtures/injection/pods.yaml, which the real ones wrote.
webhooks:
  azure:
    env:
      - {name: AZURE_CLIENT_ID, value: 00000000-0000-0000-0000-000000000001}
      - {name: AZURE_TENANT_ID, value: 00000000-0000-0000-0000-00000000000a}
      - {name: AZURE_FEDERATED_TOKEN_FILE, value: /var/run/secrets/azure/wi/token/azure-identity-token}
      - {name: AZURE_AUTHORITY_HOST, value: "https://login.microsoftonline.com/"}
    volumeMounts: [{name: azure-workload-identity-reserved-c3fecc8917a5966e491b97ebd67a4c, mountPath: /var/run/secrets/azure/wi}]
    volumes:
      - name: azure-workload-identity-reserved-c3fecc8917a5966e491b97ebd67a4c
        projected: {sources: [{serviceAccountToken: {audience: "api://AzureADTokenExchange", path: token/azure-identity-token}}]}
  irsa:
    env:
      - {name: AWS_ROLE_ARN, value: "arn:aws:iam::111122223333:role/agents"}
      - {name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/eks.amazonaws.com/serviceaccount/token}
    volumeMounts: [{name: aws-iam-token, mountPath: /var/run/secrets/eks.amazonaws.com/serviceaccount}]
    volumes: [{name: aws-iam-token, projected: {sources: [{serviceAccountToken: {audience: sts.amazonaws.com, path: token}}]}}]
  pod-identity:
    env:
      - {name: AWS_CONTAINER_CREDENTIALS_FULL_URI, value: "http://169.254.170.23/v1/credentials"}
      - {name: AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE, value: /var/run/secrets/pods.eks.amazonaws.com/serviceaccount/eks-pod-identity-token}
    volumeMounts: [{name: eks-pod-identity-token, mountPath: /var/run/secrets/pods.eks.amazonaws.com/serviceaccount}]
    volumes:
      - name: eks-pod-identity-token
        projected: {sources: [{serviceAccountToken: {audience: pods.eks.amazonaws.com, path: eks-pod-identity-token}}]}
  opentelemetry:
    env:
      - {name: OTEL_NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
      - {name: PYTHONPATH, value: "/otel-auto-instrumentation-python/opentelemetry/instrumentation/auto_instrumentation:/otel-auto-instrumentation-python"}
      - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring:4318"}
      - {name: OTEL_RESOURCE_ATTRIBUTES_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: OTEL_RESOURCE_ATTRIBUTES_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
    volumeMounts: &copied [{name: opentelemetry-auto-instrumentation-python, mountPath: /otel-auto-instrumentation-python}]
    volumes: [{name: opentelemetry-auto-instrumentation-python, emptyDir: {sizeLimit: 200Mi}}]
    initContainers:
      - name: opentelemetry-auto-instrumentation-python
        image: ghcr.io/open-telemetry/autoinstrumentation-python:1
        resources: {limits: {cpu: 500m, memory: 256Mi}, requests: {cpu: 50m, memory: 64Mi}}
        volumeMounts: *copied

# Each starts from `plimsoll profile --for PRESET`. `objects` are what the platform team puts in a home namespace.
platforms:
  aks:
    preset: aks
    profile: {gatewayUrl: "http://agent-gateway.agents.svc.cluster.local"}
    webhooks: [azure, opentelemetry]
    objects:
      - apiVersion: v1
        kind: ServiceAccount
        metadata: {name: agents-sa, namespace: "{ns}", annotations: {azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000001}}
      - apiVersion: secrets-store.csi.x-k8s.io/v1
        kind: SecretProviderClass
        metadata: {name: agents-kv-spc, namespace: "{ns}"}
        spec:
          provider: azure
          parameters:
            clientID: 00000000-0000-0000-0000-000000000001
            tenantID: 00000000-0000-0000-0000-00000000000a
            keyvaultName: example-vault
            objects: "array:\n  - |\n    objectName: model-api-key\n    objectType: secret\n"
          secretObjects: [{secretName: agents-kv-sync, type: Opaque, data: [{objectName: model-api-key, key: model-api-key}]}]
  eks: {preset: eks, webhooks: [pod-identity]}
  eks-irsa:
    preset: eks
    profile: {identity: {provider: aws, role: "arn:aws:iam::111122223333:role/agents"}}
    webhooks: [irsa]
  gke:
    preset: gke
    profile: {identity: &google {provider: gcp, role: agents@example-project.iam.gserviceaccount.com}}
  gke-csi:
    preset: gke
    profile: {identity: *google, secretProviderClass: "{name}-secrets", secrets: {provider: csi, project: example-project}}
  local: {preset: local}
  vault:
    preset: local
    profile:
      secretProviderClass: "{name}-secrets"
      secrets: {provider: csi, backend: vault, parameters: {vaultAddress: "https://vault.example:8200"}}
