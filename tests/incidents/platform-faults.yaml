- name: driver-under-another-name
  report: https://github.com/kubernetes-sigs/secrets-store-csi-driver/issues/1135
  story: The volume names one driver, and the cluster has it under another name.
  platform: gke-csi
  profile: {secrets: {provider: csi, project: example-project, driver: secrets-store-gke.csi.k8s.io}}
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: 'MountVolume.NewMounter initialization failed for volume "secrets-store" : volume mode "Ephemeral" not supported by driver secrets-store-gke.csi.k8s.io (no CSIDriver object)'
  platformCause: driver-missing
  mentions: [secrets-store-gke.csi.k8s.io]

- name: class-not-in-the-namespace
  report: https://github.com/Azure/secrets-store-csi-driver-provider-azure/issues/590
  story: At one point in the thread, the driver finds no SecretProviderClass of that name in the pod's namespace.
  platform: aks
  without: [SecretProviderClass]
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: 'MountVolume.SetUp failed for volume "secrets-store" : rpc error: code = Unknown desc = failed to get secretproviderclass {ns}/agents-kv-spc, error: SecretProviderClass.secrets-store.csi.x-k8s.io "agents-kv-spc" not found'
  platformCause: class-missing
  mentions: [agents-kv-spc]

- name: store-cannot-log-in
  report: https://github.com/external-secrets/external-secrets/issues/2017
  story: A SecretStore could not exchange its token with Google, so nothing that uses it is synced.
  platform: gke
  profile: {secrets: {provider: external-secrets, store: SecretStore/team-store}}
  add:
    - apiVersion: external-secrets.io/v1
      kind: SecretStore
      metadata: {name: team-store, namespace: "{ns}"}
      spec: {provider: {gcpsm: {projectID: example-project}}}
      status: {conditions: [{type: Ready, status: "False", reason: InvalidProviderConfig, message: unable to create client}]}
  change:
    ExternalSecret:
      /status/conditions: [{type: Ready, status: "False", reason: SecretSyncedError, message: could not get secret data from provider}]
  events:
    SecretStore:
      - InvalidProviderConfig: "failed to create GCP secretmanager client: unable to fetch identitybindingtoken: could not get idbindtoken token, status: 404"
  pods: [{is: CreateContainerConfigError, message: secret "decomposer-secrets" not found}]
  platformCause: store-not-ready
  mentions: [team-store]

- name: instrumentation-renamed
  story: The profile names an Instrumentation that is not there, so the operator leaves pods alone.
  platform: aks
  profile: {instrumentation: monitoring/python-agents}
  skippedBy: [opentelemetry]
  pods: [{is: Running}]
  platformCause: instrumentation-missing
  mentions: [python-agents]

- name: gateway-has-no-pods
  story: The gateway's Service is there, with nothing behind it.
  platform: aks
  profile: {gatewayUrl: "http://hub.{ns}.svc.cluster.local"}
  add:
    - {apiVersion: v1, kind: Service, metadata: {name: hub, namespace: "{ns}"}, spec: {selector: {app: hub}, ports: [{port: 80}]}}
  pods: [{is: Running}]
  platformCause: gateway-down
  mentions: [hub]

- name: shared-account-missing
  story: The home namespace lacks the ServiceAccount that all agents run as.
  platform: aks
  without: [ServiceAccount]
  awaits: FailedCreate
  platformCause: account-missing
  mentions: [agents-sa]

- name: home-namespace-missing
  story: The profile's namespace was never made.
  platform: local
  without: [Namespace, ConfigMap, ServiceAccount, Deployment, Service]
  platformCause: namespace-missing
  mentions: ["{ns}"]

- name: policy-never-became-active
  story: The policy's server does not come up, so Kubewarden leaves the policy pending.
  platform: local
  pods: [{is: Running}]
  clusterWide: [patch, clusteradmissionpolicy/plimsoll, --type=merge, '--patch={"status": {"policyStatus": "pending", "conditions": []}}']
  platformCause: policy-inactive
  mentions: [pending]

- name: external-secrets-uninstalled
  story: External Secrets was removed with its CRD. Running pods still have their variables.
  platform: gke
  pods: [{is: Running}]
  clusterWide: [delete, crd/externalsecrets.external-secrets.io]
  platformCause: crd-missing
  mentions: [ExternalSecret]
