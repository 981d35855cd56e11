- name: azure-subject-not-federated
  report: https://github.com/MicrosoftDocs/azure-docs/issues/106441
  story: Entra ID has no federated credential that matches the token of the pod's ServiceAccount.
  platform: aks
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: |-
            {mount} rpc error: code = Unknown desc = failed to mount objects, error: failed to get keyvault client: failed to get authorizer for keyvault client: failed to acquire token: FromAssertion(): http call(https://login.microsoftonline.com/00000000-0000-0000-0000-00000000000a/oauth2/v2.0/token)(POST) error: reply status code was 400:
            {"error":"invalid_request","error_description":"AADSTS70021: No matching federated identity record found for presented assertion. Assertion Issuer: 'https://issuer.example/'. Assertion Subject: 'system:serviceaccount:{ns}:agents-sa'. Assertion Audience: 'api://AzureADTokenExchange'.","error_codes":[70021]}
        - FailedMount: &timeout "Unable to attach or mount volumes: unmounted volumes=[secrets-store], unattached volumes=[], failed to process volumes=[]: timed out waiting for the condition"
  cause: federation-missing
  mentions: [agents-sa]

- name: irsa-account-without-role
  report: https://github.com/aws/secrets-store-csi-driver-provider-aws/issues/276
  story: The AWS provider found no role on the pod's ServiceAccount.
  platform: eks-irsa
  change: {ServiceAccount: {/metadata/annotations: {}}}
  skippedBy: [irsa]
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: "{mount} rpc error: code = Unknown desc = eu-west-1: An IAM role must be associated with service account decomposer (namespace: {ns})"
  cause: federation-missing
  mentions: [role]

- name: gke-account-may-not-impersonate
  report: https://github.com/GoogleCloudPlatform/secrets-store-csi-driver-provider-gcp/issues/198
  story: The pod's ServiceAccount may not get a token of the Google account. A reply points to the binding between the two.
  platform: gke-csi
  pods:
    - is: ContainerCreating
      events:
        - FailedMount: "{mount} rpc error: code = PermissionDenied desc = unable to obtain auth for mount: unable to obtain workload identity auth: unable to fetch gcp service account token: rpc error: code = PermissionDenied desc = Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist)."
        - FailedMount: *timeout
  cause: federation-missing
  mentions: [decomposer]

- name: azure-webhook-was-away
  report: https://github.com/Azure/azure-workload-identity/issues/540
  story: The pod was made while the webhook had no replicas, so it has no token. Here it then crashes, which is the louder symptom.
  platform: aks
  skippedBy: [azure]
  pods: [{is: CrashLoopBackOff, restarts: 7, last: {reason: Error, exitCode: 1}}]
  cause: not-injected
  mentions: [azure]

- name: irsa-pod-made-before-the-webhook-knew
  report: https://github.com/aws/amazon-eks-pod-identity-webhook/issues/174
  story: The first pods of a new ServiceAccount got no variables or token, and deleting them mended it.
  platform: eks-irsa
  skippedBy: [irsa]
  pods: [{is: Running}]
  cause: not-injected
  mentions: [aws]

- name: pod-identity-association-too-new
  report: https://github.com/aws/eks-pod-identity-agent/issues/52
  story: A Job's pod was made seconds after its association, and got no credentials.
  platform: eks
  agent: {executionMode: scheduled, schedule: "@yearly", secrets: null}
  skippedBy: [pod-identity]
  pods: [{is: Running}]
  cause: not-injected
  mentions: [identity]

- name: account-deleted
  story: The agent's own ServiceAccount is gone, so the ReplicaSet cannot make a pod.
  platform: eks
  without: [ServiceAccount]
  awaits: FailedCreate
  cause: account-missing
  mentions: [decomposer]

- name: scheduled-agent-without-account
  story: The same for a CronJob, where only the Job has the event.
  platform: gke
  agent: {executionMode: scheduled, schedule: "@yearly"}
  without: [ServiceAccount]
  awaits: FailedCreate
  cause: account-missing
  mentions: [decomposer]
