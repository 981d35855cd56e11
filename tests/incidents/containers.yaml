- name: registry-refuses-the-node
  report: https://github.com/Azure/AKS/issues/4459
  story: The node has no credentials that the registry takes, and falls back on an anonymous pull.
  platform: aks
  pods:
    - is: ImagePullBackOff
      message: Back-off pulling image "registry.example/decomposer:1.0.0"
      events:
        - Failed: 'Failed to pull image "registry.example/decomposer:1.0.0": failed to pull and unpack image "registry.example/decomposer:1.0.0": failed to resolve reference "registry.example/decomposer:1.0.0": failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://registry.example/oauth2/token?scope=repository%3Adecomposer%3Apull&service=registry.example: 401 Unauthorized'
        - Failed: "Error: ErrImagePull"
        - Failed: "Error: ImagePullBackOff"
  cause: image-pull
  mentions: [registry.example/decomposer, "401"]

- name: tag-never-pushed
  report: https://github.com/kubeflow/examples/issues/654
  story: The tag did not exist, although the message ends in "unauthorized". Here the old pod still serves.
  platform: gke
  rollout: {image: "registry.example/decomposer:1.0.1"}
  pods:
    - is: Running
    - is: ImagePullBackOff
      message: Back-off pulling image "registry.example/decomposer:1.0.1"
      events:
        - Failed: 'Failed to pull image "registry.example/decomposer:1.0.1": [rpc error: code = Unknown desc = Error response from daemon: manifest for registry.example/decomposer:1.0.1 not found: manifest unknown: manifest unknown, rpc error: code = Unknown desc = Error response from daemon: Get https://registry.example/v2/decomposer/manifests/1.0.1: unauthorized: authentication required]'
  cause: image-pull
  mentions: ["decomposer:1.0.1"]

- name: injected-container-out-of-memory
  report: https://github.com/open-telemetry/opentelemetry-operator/issues/3479
  story: The init container that the OpenTelemetry operator adds exceeds its own limit. The agent's size has no part in it.
  platform: aks
  pods: [{is: "Init:CrashLoopBackOff", restarts: 4, last: {reason: OOMKilled, exitCode: 137}}]
  cause: out-of-memory
  mentions: [opentelemetry-auto-instrumentation-python]

- name: out-of-memory-behind-failing-probes
  story: The agent is killed for memory while it loads. The probes fail too, and only they leave events.
  platform: eks
  agent: {size: small}
  pods:
    - is: CrashLoopBackOff
      restarts: 9
      last: {reason: OOMKilled, exitCode: 137}
      events:
        - Unhealthy: &unready 'Readiness probe failed: Get "http://{ip}:8000/health": dial tcp {ip}:8000: connect: connection refused'
        - Unhealthy: &dead 'Liveness probe failed: Get "http://{ip}:8000/health": dial tcp {ip}:8000: connect: connection refused'
  cause: out-of-memory
  mentions: [512Mi]

- name: scheduled-run-out-of-memory
  story: The last run of a CronJob was killed for memory, and its Job has given up.
  platform: local
  agent: {executionMode: scheduled, schedule: "@yearly"}
  change: {CronJob: {/spec/jobTemplate/spec/backoffLimit: 0, /spec/jobTemplate/spec/template/spec/restartPolicy: Never}}
  pods: [{is: OOMKilled}]
  awaits: BackoffLimitExceeded
  cause: out-of-memory
  mentions: [1Gi]

- name: slow-start-killed-by-liveness
  report: https://github.com/kubernetes/kubernetes/issues/62594
  story: With little CPU, one commenter's program started too slowly for its probe. Exit code 137 looks like a kill for memory.
  platform: gke
  pods:
    - is: CrashLoopBackOff
      restarts: 6
      last: {reason: Error, exitCode: 137}
      events:
        - Unhealthy: *dead
        - Unhealthy: *unready
        - Killing: &killed "Container decomposer failed liveness probe, will be restarted"
  cause: probe-failing
  mentions: [liveness]

- name: health-path-not-served
  report: https://github.com/llm-d/llm-d-inference-sim/issues/45
  story: The program does not serve the path that the probe gets.
  platform: local
  pods:
    - is: NotReady
      restarts: 6
      last: {reason: Completed, exitCode: 0}
      events: [Unhealthy: "Liveness probe failed: HTTP probe failed with statuscode: 404", Killing: *killed]
  cause: probe-failing
  mentions: ["404"]

- name: never-ready
  story: The agent runs and answers 503, so its Service has no ready endpoint. That is the effect, and not the cause.
  platform: aks
  agent: {type: stateful}
  pods: [{is: NotReady, events: [Unhealthy: "Readiness probe failed: HTTP probe failed with statuscode: 503"]}]
  cause: probe-failing
  mentions: [readiness]

- name: crash-after-a-mount-that-recovered
  story: The program exits by itself. The mount failed at first and then worked, and a readiness probe met the closed port.
  platform: aks
  pods:
    - is: CrashLoopBackOff
      restarts: 8
      last: {reason: Error, exitCode: 3}
      earlier: [FailedMount: "{mount} rpc error: code = DeadlineExceeded desc = context deadline exceeded"]
      events: [Unhealthy: *unready]
  cause: crash
  mentions: [logs]

- name: command-not-in-the-image
  story: The runtime cannot find the program to start.
  platform: local
  agent: {command: [serve-agent]}
  pods:
    - is: CrashLoopBackOff
      restarts: 5
      last:
        reason: StartError
        exitCode: 128
        message: 'failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: exec: "serve-agent": executable file not found in $PATH: unknown'
  cause: crash
  mentions: [serve-agent]

- name: service-selects-nothing
  story: The pod is ready, and the Service's selector has a label that the pod lacks.
  platform: gke
  change: {Service: {/spec/selector/track: stable}}
  pods: [{is: Running}]
  cause: no-endpoints
  mentions: [track]

- name: telemetry-operator-was-away
  report: https://github.com/open-telemetry/opentelemetry-operator/issues/1955
  story: The operator was down when the pod was made, so the agent runs and sends nothing.
  platform: aks
  skippedBy: [opentelemetry]
  pods: [{is: Running}]
  cause: not-injected
  mentions: [telemetry]
