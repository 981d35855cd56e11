- name: aws-provider-not-found
  report: https://github.com/aws/secrets-store-csi-driver-provider-aws/issues/91
  story: The driver runs, and cannot find the AWS provider on the node.
  platform: eks-irsa
  pods:
    - is: ContainerCreating
      events: [FailedMount: '{mount} error connecting to provider "aws": provider not found: provider "aws"']
  cause: secret-mount
  mentions: [provider]

- name: aws-secret-cannot-be-fetched
  report: https://github.com/aws/secrets-store-csi-driver-provider-aws/issues/613
  story: The provider got no credentials from Pod Identity. The event says only that the secret could not be fetched.
  platform: eks
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: "{mount} rpc error: code = Unknown desc = Failed to fetch secret from all regions. Verify secret exists and required permissions are granted for: {ns}/decomposer/model-api-key"
  cause: secret-mount
  mentions: [model-api-key]

- name: gcp-provider-not-installed
  report: https://github.com/GoogleCloudPlatform/secrets-store-csi-driver-provider-gcp/issues/165
  story: The driver was installed without the GCP provider.
  platform: gke-csi
  agent: {type: stateful}
  pods:
    - is: ContainerCreating
      events: [FailedMount: '{mount} error connecting to provider "gcp": provider not found: provider "gcp"']
  cause: secret-mount
  mentions: [provider]

- name: vault-denies-the-path
  story: The login to Vault works, and its policy does not cover the secret's path.
  platform: vault
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: "{mount} rpc error: code = Unknown desc = error making mount request: couldn't read secret \"model-api-key\": error requesting secret: Error making API request.\n\nURL: GET https://vault.example:8200/v1/secret/data/{ns}/decomposer-secrets\nCode: 403. Errors:\n\n* 1 error occurred:\n\t* permission denied\n\n"
  cause: secret-mount
  mentions: [denied]

- name: driver-does-not-sync
  report: https://github.com/kubernetes-sigs/secrets-store-csi-driver/issues/644
  story: The volume mounts and no Secret appears. A maintainer points out that syncing is now off by default.
  platform: aks
  pods: [{is: CreateContainerConfigError, message: secret "agents-kv-sync" not found}]
  cause: secret-not-synced
  mentions: [agents-kv-sync, syncSecret]

- name: class-syncs-a-file-that-it-does-not-mount
  story: The class's `secretObjects` names an object that is not among those mounted, so the driver writes no Secret.
  platform: eks
  change: {SecretProviderClass: {/spec/secretObjects/0/data/0/objectName: model-key}}
  pods:
    - is: CreateContainerConfigError
      message: secret "decomposer-secrets" not found
      events:
        - FailedToCreateSecret: "failed to get data in spc {ns}/decomposer-secrets for secret decomposer-secrets, err: file matching objectName model-key not found in the pod"
  cause: secret-not-synced
  mentions: [model-key]

- name: key-added-after-the-first-sync
  report: https://github.com/kubernetes-sigs/secrets-store-csi-driver/issues/321
  story: The class has the new key, but without rotation the driver never updates a Secret that old pods still hold.
  platform: eks
  rollout: {secrets: {CRM_TOKEN: crm-token}}
  pods:
    - is: Running
    - {is: CreateContainerConfigError, message: "couldn't find key crm-token in Secret {ns}/decomposer-secrets"}
  cause: key-missing
  mentions: [crm-token]

- name: key-that-an-upgrade-needs
  report: https://github.com/epinio/epinio/issues/2085
  story: A new version asks for a key that the existing Secret does not have.
  platform: local
  agent: {secrets: {CRM_TOKEN: crm-token}}
  pods: [{is: CreateContainerConfigError, message: "couldn't find key crm-token in Secret {ns}/decomposer-secrets"}]
  cause: key-missing
  mentions: [crm-token]

- name: secret-never-made
  report: https://github.com/fission/fission/issues/2690
  story: An upgrade made the workload use a Secret, and did not create it.
  platform: local
  pods: [{is: CreateContainerConfigError, message: secret "decomposer-secrets" not found}]
  cause: secret-missing
  mentions: [decomposer-secrets]

- name: external-secret-finds-nothing
  report: https://github.com/external-secrets/external-secrets/issues/4300
  story: The store answers that the secret does not exist. The pod says only that its Secret is missing.
  platform: gke
  change:
    ExternalSecret:
      /status/conditions: [{type: Ready, status: "False", reason: SecretSyncedError, message: could not get secret data from provider}]
  events:
    ExternalSecret: [UpdateFailed: "error processing spec.data[0] (key: {ns}_decomposer_model-api-key), err: Secret does not exist"]
  pods: [{is: CreateContainerConfigError, message: secret "decomposer-secrets" not found}]
  cause: secret-not-synced
  mentions: [model-api-key]

- name: config-map-pruned
  story: The ConfigMap was deleted, and the next pod cannot start.
  platform: aks
  without: [ConfigMap]
  pods: [{is: CreateContainerConfigError, message: configmap "decomposer-config" not found}]
  cause: config-missing
  mentions: [decomposer-config]
