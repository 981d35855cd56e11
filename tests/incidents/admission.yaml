# No status or event is staged here. The API server refuses the pod, and the real controllers report it.

- name: quota-used-up
  story: The agent's memory limit is more than the namespace's quota leaves.
  platform: gke
  add:
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: team-budget, namespace: "{ns}"}, spec: {hard: {limits.memory: 768Mi}}}
  awaits: FailedCreate
  cause: quota
  mentions: [team-budget, limits.memory]

- name: quota-needs-limits-on-an-init-container
  report: https://github.com/apache/solr-operator/issues/448
  story: Under a quota, a StatefulSet's pods were refused because an init container had no limits.
  platform: local
  agent: {type: stateful}
  change: {StatefulSet: {/spec/template/spec/initContainers: [{name: migrate, image: "registry.example/migrate:1.0.0"}]}}
  add:
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: team-budget, namespace: "{ns}"}, spec: {hard: {limits.cpu: "20"}}}
  awaits: FailedCreate
  cause: quota
  mentions: [migrate]

- name: injected-container-breaks-pod-security
  report: https://github.com/open-telemetry/opentelemetry-operator/issues/4848
  story: The agent meets the `restricted` level, and one release of the operator added an init container that did not.
  platform: aks
  change:
    Namespace: {/metadata/labels: {pod-security.kubernetes.io/enforce: restricted}}
    Deployment:
      /spec/template/spec/securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      /spec/template/spec/containers/0/securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  awaits: FailedCreate
  cause: pod-security
  mentions: [opentelemetry-auto-instrumentation-python]

- name: identity-webhook-does-not-answer
  report: https://github.com/Azure/AKS/issues/3897
  story: Calls from the API server to the identity's webhook timed out, so no pod with its label could be made.
  platform: aks
  webhook: {name: mutation.azure-workload-identity.io}
  awaits: FailedCreate
  cause: webhook-failing
  mentions: [mutation.azure-workload-identity.io]

- name: gatekeeper-denies-the-pod
  story: Another policy engine admits the Deployment and denies its pods. Its message speaks of a quota and of an image.
  platform: eks
  webhook:
    name: validation.gatekeeper.sh
    denies: "[cost-centre] image registry.example/decomposer:1.0.0 counts against no team's quota: add the label cost-centre"
  awaits: FailedCreate
  cause: policy-denied
  mentions: [cost-centre]

- name: admission-policy-denies-a-scheduled-run
  story: A ValidatingAdmissionPolicy denies the pod of a CronJob's Job.
  platform: local
  agent: {executionMode: scheduled, schedule: "@yearly"}
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: pinned-images}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
        validations: [{expression: "object.spec.containers.all(it, it.image.contains('@'))", message: images must have a digest}]
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: pinned-images}
      spec:
        policyName: pinned-images
        validationActions: [Deny]
        matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "{ns}"}}}
  awaits: FailedCreate
  cause: policy-denied
  mentions: [pinned-images]
