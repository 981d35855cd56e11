# A fleet in which nothing is wrong, by agent. It is staged on each platform.

plain:
  agent: {replicas: 2}
  pods: [{is: Running}, {is: Running}]

stateful:
  agent: {type: stateful}
  pods: [{is: Running}]

slow-to-start:
  pods:
    - is: Running
      earlier:
        - FailedScheduling: "0/3 nodes are available: 3 Insufficient memory."
        - FailedMount: 'MountVolume.SetUp failed for volume "kube-api-access" : failed to sync configmap cache: timed out waiting for the condition'
        - Failed: 'Error: secret "slow-to-start-secrets" not found'
        - Failed: "Error: ErrImagePull"
        - Unhealthy: 'Readiness probe failed: Get "http://{ip}:8000/health": dial tcp {ip}:8000: connect: connection refused'

missed-one-probe:
  pods: [{is: Running, events: [Unhealthy: 'Readiness probe failed: Get "http://{ip}:8000/health": context deadline exceeded']}]

restarted-last-week:
  pods: [{is: Running, minutes: 10000, restarts: 1, last: {reason: OOMKilled, exitCode: 137}}]

evicted-last-week:
  pods:
    - {is: Evicted, minutes: 10000, message: "The node was low on resource: memory. Threshold quantity: 100Mi, available: 90000Ki. "}
    - {is: Running, minutes: 9990}

rolling-out:
  rollout: {image: "registry.example/rolling-out:1.0.1"}
  pods: [{is: Running}, {is: ContainerCreating, minutes: 0}]

stopped:
  agent: {replicas: 0}

finished:
  agent: {executionMode: scheduled, schedule: "@yearly"}
  pods: [{is: Completed}]
  awaits: Completed

suspended:
  agent: {executionMode: scheduled, schedule: "@yearly"}
  change: {CronJob: {/spec/suspend: true}}
