- name: no-node-has-the-cpu
  report: https://github.com/open-telemetry/opentelemetry-operator/issues/895
  story: No node has the CPU that the pod asks for, which in the report came from a namespace's defaults.
  platform: aks
  agent: {size: heavy}
  pods:
    - is: Unschedulable
      message: "0/6 nodes are available: 4 Insufficient cpu, 2 node(s) had taint {CriticalAddonsOnly: true}, that the pod didn't tolerate."
  cause: no-room
  mentions: [cpu]

- name: node-has-too-many-pods
  report: https://github.com/cilium/cilium/issues/42816
  story: The one node that fits has reached the number of pods that its instance type allows.
  platform: eks
  pods:
    - is: Unschedulable
      message: "0/4 nodes are available: 1 Too many pods, 3 node(s) didn't match pod affinity rules. preemption: 0/4 nodes are available: 1 No preemption victims found for incoming pod, 3 Preemption is not helpful for scheduling."
  cause: no-room
  mentions: [too many pods]

- name: evicted-for-disk
  report: https://github.com/cloud-ark/kubeplus/issues/1382
  story: The node runs short of disk, and evicts the pod that uses more than it asked for. Here it does so again and again.
  platform: gke
  pods:
    - &evicted
      is: Evicted
      message: "The node was low on resource: ephemeral-storage. Threshold quantity: 2Gi, available: 1500000Ki. Container decomposer was using 900000Ki, request is 0, has larger consumption of ephemeral-storage. "
    - *evicted
    - is: ContainerCreating
  cause: evicted
  mentions: [ephemeral-storage]

- name: evicted-and-then-the-image-is-gone
  story: An eviction only brought it to light. The next node has no copy of an image that was since deleted.
  platform: local
  pods:
    - *evicted
    - is: ErrImagePull
      message: 'rpc error: code = NotFound desc = failed to pull and unpack image "registry.example/decomposer:1.0.0": failed to resolve reference "registry.example/decomposer:1.0.0": registry.example/decomposer:1.0.0: not found'
  cause: image-pull
  mentions: [not found]

- name: volume-held-by-another-node
  report: https://github.com/longhorn/longhorn/issues/5345
  story: A stale attachment held a StatefulSet's volume on its old node. Here the timeout also names the secrets' volume.
  platform: aks
  agent: {type: stateful}
  pods:
    - is: ContainerCreating
      events:
        - FailedAttachVolume: Multi-Attach error for volume "{ns}-data-decomposer-0" Volume is already exclusively attached to one node and can't be attached to another
        - FailedMount: "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[secrets-store data]: timed out waiting for the condition"
  cause: volume
  mentions: [attach]

- name: storage-class-does-not-exist
  story: The scheduler says that no node is available, but it is the claim that cannot be bound.
  platform: eks
  agent: {type: stateful, storage: {className: fast-ssd}}
  pods:
    - is: Unschedulable
      message: "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."
  awaits: ProvisioningFailed
  cause: volume
  mentions: [fast-ssd]

- name: network-plugin-fails
  story: The node cannot set up the pod's network. `doctor` has no cause for that, and must not pick another.
  platform: eks
  pods:
    - is: ContainerCreating
      events:
        - FailedCreatePodSandBox: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "0123abcd": plugin type="calico" failed (add): error getting ClusterInformation: connection is unauthorized: Unauthorized'
  cause: unknown
