# Generated from plimsoll-core's types.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agents.plimsoll.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: plimsoll.dev
  names:
    kind: Agent
    categories:
      - plimsoll
    plural: agents
    singular: agent
  scope: Namespaced
  versions:
    - name: v1alpha1
      storage: true
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: ".status.phase"
        - name: Ready
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
        - name: Spec
          type: string
          jsonPath: ".status.conditions[?(@.type==\"Applied\")].reason"
        - name: Role
          type: string
          jsonPath: ".spec.role"
        - name: Mode
          type: string
          jsonPath: ".spec.executionMode"
        - name: Last run
          type: date
          jsonPath: ".status.lastExecutionTime"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
        - name: Wave
          type: string
          jsonPath: ".status.conditions[?(@.type==\"RollingOut\")].reason"
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: An AI agent, whose objects the operator manages.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              description: A field that is left out follows the profile, also when the profile changes.
              properties:
                labels:
                  type: object
                  additionalProperties:
                    type: string
                  description: Labels for its objects and pods.
                  nullable: true
                role:
                  type: string
                  description: "What the agent does, such as `planner`. Dashboards group agents by it."
                  minLength: 1
                version:
                  type: string
                  description: "The version in its telemetry. Default: its image's tag, or `1.0.0` if that is `latest` or missing."
                  minLength: 1
                  nullable: true
                environment:
                  type: string
                  description: "Selects an entry of `environments`, and labels telemetry. Default: `prod`."
                  minLength: 1
                  nullable: true
                schedule:
                  type: string
                  description: "A CronJob schedule, such as `*/5 * * * *` or `@daily`."
                  minLength: 1
                  nullable: true
                timeZone:
                  type: string
                  description: "The schedule's time zone, such as `Europe/Amsterdam`. Default: the cluster's."
                  nullable: true
                replicas:
                  type: integer
                  description: "How many pods run. Default: 1, unless its size, type or traits set it."
                  format: int32
                  maximum: 2147483647
                  minimum: 0
                  nullable: true
                image:
                  type: string
                  description: "The container image. Default: the agent's name in the profile's `imageRegistry`, tagged `latest`."
                  minLength: 1
                  nullable: true
                command:
                  type: array
                  description: "Replaces the image's entrypoint. `$(VARIABLE)` is expanded."
                  items:
                    type: string
                  nullable: true
                args:
                  type: array
                  description: "Replaces the image's arguments. `$(VARIABLE)` is expanded."
                  items:
                    type: string
                  nullable: true
                ports:
                  type: object
                  additionalProperties:
                    type: integer
                    format: int32
                    maximum: 65535
                    minimum: 0
                  description: "Extra named ports, such as `metrics`, also exposed by its Service."
                  nullable: true
                resources:
                  type: object
                  description: "Overrides the requests and limits of its `size`."
                  nullable: true
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                      description: What the scheduler reserves.
                      nullable: true
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                      description: The most that the container may use.
                      nullable: true
                port:
                  type: integer
                  description: "The port that it listens on. Default: 8000."
                  format: int32
                  maximum: 65535
                  minimum: 1
                  nullable: true
                type:
                  type: string
                  description: "`stateless`, `stateful`, or one that the profile defines. Default: `stateless`."
                  nullable: true
                route:
                  type: object
                  description: "Exposes it with an HTTPRoute on the profile's `routeParent`."
                  nullable: true
                  properties:
                    path:
                      type: string
                      description: "The path prefix. Default: `/`."
                      nullable: true
                    host:
                      type: string
                      description: The public host name. Required, except in overrides.
                      nullable: true
                tools:
                  type: object
                  additionalProperties:
                    type: object
                    description: "An MCP server or another service that an agent calls. It has a `service` or a `url`."
                    properties:
                      namespace:
                        type: string
                        description: "The Service's namespace. Default: the agent's."
                        nullable: true
                      path:
                        type: string
                        description: "The URL's path, such as `/mcp`."
                        nullable: true
                      port:
                        type: integer
                        description: "The Service's port. Default: the profile's `servicePort`, or 443 for `https`."
                        format: int32
                        maximum: 65535
                        minimum: 0
                        nullable: true
                      targetPort:
                        type: integer
                        description: "The pods' port, for the network policy. Default: the URL's port; for plain HTTP without one, `http`."
                        format: int32
                        maximum: 65535
                        minimum: 0
                        nullable: true
                      podLabels:
                        type: object
                        additionalProperties:
                          type: string
                        description: "The labels of the Service's pods, for the network policy. Default: `app`, set to the Service's name."
                        nullable: true
                      scheme:
                        type: string
                        description: "The URL's scheme, such as `redis`. Default: `http`."
                        nullable: true
                      service:
                        type: string
                        description: "The Service's name, for an in-cluster tool."
                        nullable: true
                      url:
                        type: string
                        description: "The full URL, instead of `service` and its parts."
                        nullable: true
                      variable:
                        type: string
                        description: "The variable that gets its address, or `none`. Default: its name in capitals, with `_URL`."
                        nullable: true
                  description: MCP servers and other services that it calls. Each address becomes a variable.
                  nullable: true
                egress:
                  type: array
                  description: "External hosts that it calls, such as `*.example.com` or `db.example.com:5432`. The default port is 443."
                  items:
                    type: string
                  nullable: true
                logLevel:
                  type: string
                  description: "The value of `LOG_LEVEL`. Default: `INFO`."
                  nullable: true
                  pattern: "^(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL)$"
                language:
                  type: string
                  description: "The language that the OpenTelemetry operator instruments. Default: `python`."
                  nullable: true
                  pattern: "^(python|nodejs|java|dotnet|go|sdk)$"
                modelName:
                  type: string
                  description: "The model. The profile's `modelNameKey` names its variable."
                  minLength: 1
                  nullable: true
                modelVersion:
                  type: string
                  description: "The model's API version. The profile's `modelVersionKey` names its variable."
                  minLength: 1
                  nullable: true
                size:
                  type: string
                  description: "`small`, `standard`, `heavy`, or one that the profile defines. Default: `standard`."
                  nullable: true
                traits:
                  type: object
                  additionalProperties:
                    type: string
                  description: "Choices for the options (traits) that the profile defines."
                  nullable: true
                executionMode:
                  type: string
                  description: "`realtime` serves all the time, `scheduled` runs on a schedule, and `manual` runs when started. Default: `realtime`."
                  nullable: true
                  pattern: "^(realtime|scheduled|manual)$"
                config:
                  type: object
                  additionalProperties:
                    type: string
                  description: Environment variables. No secrets.
                  nullable: true
                secrets:
                  type: object
                  additionalProperties:
                    type: string
                  description: "Secret variables, each with its key in the agent's Secret."
                  nullable: true
                files:
                  type: object
                  additionalProperties:
                    type: string
                  description: Files to mount, as the absolute path and the text itself. No secrets.
                  nullable: true
                scratch:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                  description: "Writable temporary folders, each with a size limit or `none`."
                  nullable: true
                sidecars:
                  type: array
                  description: Extra containers. They get no telemetry.
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: "The container's name."
                      image:
                        type: string
                        description: Its image. Required, except in overrides.
                        nullable: true
                      command:
                        type: array
                        description: "Replaces the image's entrypoint."
                        items:
                          type: string
                        nullable: true
                      args:
                        type: array
                        description: "Replaces the image's arguments."
                        items:
                          type: string
                        nullable: true
                      resources:
                        type: object
                        description: "Its requests and limits. Default, if empty: the size `small`."
                        nullable: true
                        properties:
                          requests:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            description: What the scheduler reserves.
                            nullable: true
                          limits:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            description: The most that the container may use.
                            nullable: true
                      config:
                        type: object
                        additionalProperties:
                          type: string
                        description: Environment variables. No secrets.
                        nullable: true
                      secrets:
                        type: object
                        additionalProperties:
                          type: string
                        description: "Secret variables, each with its key in the agent's Secret."
                        nullable: true
                      scratch:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: "Writable temporary folders, each with a size limit or `none`."
                        nullable: true
                    required:
                      - name
                  nullable: true
                  x-kubernetes-list-map-keys:
                    - name
                  x-kubernetes-list-type: map
                terminationGracePeriodSeconds:
                  type: integer
                  description: "Seconds that a stopping pod has to finish. Default: 30."
                  format: int32
                  maximum: 2147483647
                  minimum: 0
                  nullable: true
                podAnnotations:
                  type: object
                  additionalProperties:
                    type: string
                  description: Annotations for its pods.
                  nullable: true
                nodeSelector:
                  type: object
                  additionalProperties:
                    type: string
                  description: Labels that its node must have.
                  nullable: true
                tolerations:
                  type: array
                  description: Node taints that it tolerates.
                  items:
                    type: object
                    description: As in a pod.
                    properties:
                      key:
                        type: string
                        description: "The taint's key."
                        nullable: true
                      operator:
                        type: string
                        description: "`Equal` or `Exists`. Default: `Equal`."
                        nullable: true
                      value:
                        type: string
                        description: "The taint's value."
                        nullable: true
                      effect:
                        type: string
                        description: "`NoSchedule`, `PreferNoSchedule` or `NoExecute`. Default: any."
                        nullable: true
                      tolerationSeconds:
                        type: integer
                        description: "For `NoExecute`: seconds before eviction."
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        nullable: true
                  nullable: true
                autoscale:
                  type: object
                  description: "Scales on CPU use, instead of `replicas`."
                  nullable: true
                  properties:
                    min:
                      type: integer
                      description: "The fewest pods. Two or more adds a PodDisruptionBudget. Default: as for `replicas`."
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      nullable: true
                    max:
                      type: integer
                      description: The most pods. Required.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      nullable: true
                    cpu:
                      type: integer
                      description: "The target CPU use, in percent of the request. Default: 80."
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      nullable: true
                probes:
                  type: object
                  description: "The timing of its probes. Their path is the profile's `healthPath`."
                  nullable: true
                  properties:
                    liveness:
                      type: object
                      description: "Restarts a pod that hangs. Default: after 20 s, every 15 s, waiting 5 s."
                      nullable: true
                      properties:
                        initialDelaySeconds:
                          type: integer
                          description: Seconds before the first probe.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        periodSeconds:
                          type: integer
                          description: Seconds between probes.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        timeoutSeconds:
                          type: integer
                          description: Seconds to wait for an answer.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        failureThreshold:
                          type: integer
                          description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                    readiness:
                      type: object
                      description: "Holds traffic until the agent answers. Default: after 10 s, every 10 s, waiting 3 s."
                      nullable: true
                      properties:
                        initialDelaySeconds:
                          type: integer
                          description: Seconds before the first probe.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        periodSeconds:
                          type: integer
                          description: Seconds between probes.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        timeoutSeconds:
                          type: integer
                          description: Seconds to wait for an answer.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        failureThreshold:
                          type: integer
                          description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                    startup:
                      type: object
                      description: "Delays the other probes during a slow start. `{}` enables it. Default: every 5 s, 60 times, waiting 3 s."
                      nullable: true
                      properties:
                        initialDelaySeconds:
                          type: integer
                          description: Seconds before the first probe.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        periodSeconds:
                          type: integer
                          description: Seconds between probes.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        timeoutSeconds:
                          type: integer
                          description: Seconds to wait for an answer.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                        failureThreshold:
                          type: integer
                          description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          nullable: true
                storage:
                  type: object
                  description: The volume of a stateful agent.
                  nullable: true
                  properties:
                    mountPath:
                      type: string
                      description: "Where the volume is mounted. Default: `/data`."
                      nullable: true
                    size:
                      description: "The size of each replica's volume. Default: `1Gi`."
                      nullable: true
                      x-kubernetes-int-or-string: true
                    className:
                      type: string
                      description: "The StorageClass. Default: the cluster's."
                      nullable: true
                    whenDeleted:
                      type: string
                      description: "Whether the volumes outlive the agent. Default: `keep`."
                      nullable: true
                      pattern: "^(keep|delete)$"
                environments:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                        description: Labels for its objects and pods.
                        nullable: true
                      role:
                        type: string
                        description: "What the agent does, such as `planner`. Dashboards group agents by it."
                        minLength: 1
                        nullable: true
                      version:
                        type: string
                        description: "The version in its telemetry. Default: its image's tag, or `1.0.0` if that is `latest` or missing."
                        minLength: 1
                        nullable: true
                      schedule:
                        type: string
                        description: "A CronJob schedule, such as `*/5 * * * *` or `@daily`."
                        minLength: 1
                        nullable: true
                      timeZone:
                        type: string
                        description: "The schedule's time zone, such as `Europe/Amsterdam`. Default: the cluster's."
                        nullable: true
                      replicas:
                        type: integer
                        description: "How many pods run. Default: 1, unless its size, type or traits set it."
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        nullable: true
                      image:
                        type: string
                        description: "The container image. Default: the agent's name in the profile's `imageRegistry`, tagged `latest`."
                        minLength: 1
                        nullable: true
                      command:
                        type: array
                        description: "Replaces the image's entrypoint. `$(VARIABLE)` is expanded."
                        items:
                          type: string
                        nullable: true
                      args:
                        type: array
                        description: "Replaces the image's arguments. `$(VARIABLE)` is expanded."
                        items:
                          type: string
                        nullable: true
                      ports:
                        type: object
                        additionalProperties:
                          type: integer
                          format: int32
                          maximum: 65535
                          minimum: 0
                        description: "Extra named ports, such as `metrics`, also exposed by its Service."
                        nullable: true
                      resources:
                        type: object
                        description: "Overrides the requests and limits of its `size`."
                        nullable: true
                        properties:
                          requests:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            description: What the scheduler reserves.
                            nullable: true
                          limits:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            description: The most that the container may use.
                            nullable: true
                      port:
                        type: integer
                        description: "The port that it listens on. Default: 8000."
                        format: int32
                        maximum: 65535
                        minimum: 1
                        nullable: true
                      type:
                        type: string
                        description: "`stateless`, `stateful`, or one that the profile defines. Default: `stateless`."
                        nullable: true
                      route:
                        type: object
                        description: "Exposes it with an HTTPRoute on the profile's `routeParent`."
                        nullable: true
                        properties:
                          path:
                            type: string
                            description: "The path prefix. Default: `/`."
                            nullable: true
                          host:
                            type: string
                            description: The public host name. Required, except in overrides.
                            nullable: true
                      tools:
                        type: object
                        additionalProperties:
                          type: object
                          description: "An MCP server or another service that an agent calls. It has a `service` or a `url`."
                          properties:
                            namespace:
                              type: string
                              description: "The Service's namespace. Default: the agent's."
                              nullable: true
                            path:
                              type: string
                              description: "The URL's path, such as `/mcp`."
                              nullable: true
                            port:
                              type: integer
                              description: "The Service's port. Default: the profile's `servicePort`, or 443 for `https`."
                              format: int32
                              maximum: 65535
                              minimum: 0
                              nullable: true
                            targetPort:
                              type: integer
                              description: "The pods' port, for the network policy. Default: the URL's port; for plain HTTP without one, `http`."
                              format: int32
                              maximum: 65535
                              minimum: 0
                              nullable: true
                            podLabels:
                              type: object
                              additionalProperties:
                                type: string
                              description: "The labels of the Service's pods, for the network policy. Default: `app`, set to the Service's name."
                              nullable: true
                            scheme:
                              type: string
                              description: "The URL's scheme, such as `redis`. Default: `http`."
                              nullable: true
                            service:
                              type: string
                              description: "The Service's name, for an in-cluster tool."
                              nullable: true
                            url:
                              type: string
                              description: "The full URL, instead of `service` and its parts."
                              nullable: true
                            variable:
                              type: string
                              description: "The variable that gets its address, or `none`. Default: its name in capitals, with `_URL`."
                              nullable: true
                        description: MCP servers and other services that it calls. Each address becomes a variable.
                        nullable: true
                      egress:
                        type: array
                        description: "External hosts that it calls, such as `*.example.com` or `db.example.com:5432`. The default port is 443."
                        items:
                          type: string
                        nullable: true
                      logLevel:
                        type: string
                        description: "The value of `LOG_LEVEL`. Default: `INFO`."
                        nullable: true
                        pattern: "^(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL)$"
                      language:
                        type: string
                        description: "The language that the OpenTelemetry operator instruments. Default: `python`."
                        nullable: true
                        pattern: "^(python|nodejs|java|dotnet|go|sdk)$"
                      modelName:
                        type: string
                        description: "The model. The profile's `modelNameKey` names its variable."
                        minLength: 1
                        nullable: true
                      modelVersion:
                        type: string
                        description: "The model's API version. The profile's `modelVersionKey` names its variable."
                        minLength: 1
                        nullable: true
                      size:
                        type: string
                        description: "`small`, `standard`, `heavy`, or one that the profile defines. Default: `standard`."
                        nullable: true
                      traits:
                        type: object
                        additionalProperties:
                          type: string
                        description: "Choices for the options (traits) that the profile defines."
                        nullable: true
                      executionMode:
                        type: string
                        description: "`realtime` serves all the time, `scheduled` runs on a schedule, and `manual` runs when started. Default: `realtime`."
                        nullable: true
                        pattern: "^(realtime|scheduled|manual)$"
                      config:
                        type: object
                        additionalProperties:
                          type: string
                        description: Environment variables. No secrets.
                        nullable: true
                      secrets:
                        type: object
                        additionalProperties:
                          type: string
                        description: "Secret variables, each with its key in the agent's Secret."
                        nullable: true
                      files:
                        type: object
                        additionalProperties:
                          type: string
                        description: Files to mount, as the absolute path and the text itself. No secrets.
                        nullable: true
                      scratch:
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: "Writable temporary folders, each with a size limit or `none`."
                        nullable: true
                      sidecars:
                        type: array
                        description: Extra containers. They get no telemetry.
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              description: "The container's name."
                            image:
                              type: string
                              description: Its image. Required, except in overrides.
                              nullable: true
                            command:
                              type: array
                              description: "Replaces the image's entrypoint."
                              items:
                                type: string
                              nullable: true
                            args:
                              type: array
                              description: "Replaces the image's arguments."
                              items:
                                type: string
                              nullable: true
                            resources:
                              type: object
                              description: "Its requests and limits. Default, if empty: the size `small`."
                              nullable: true
                              properties:
                                requests:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: What the scheduler reserves.
                                  nullable: true
                                limits:
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-int-or-string: true
                                  description: The most that the container may use.
                                  nullable: true
                            config:
                              type: object
                              additionalProperties:
                                type: string
                              description: Environment variables. No secrets.
                              nullable: true
                            secrets:
                              type: object
                              additionalProperties:
                                type: string
                              description: "Secret variables, each with its key in the agent's Secret."
                              nullable: true
                            scratch:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                              description: "Writable temporary folders, each with a size limit or `none`."
                              nullable: true
                          required:
                            - name
                        nullable: true
                        x-kubernetes-list-map-keys:
                          - name
                        x-kubernetes-list-type: map
                      terminationGracePeriodSeconds:
                        type: integer
                        description: "Seconds that a stopping pod has to finish. Default: 30."
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        nullable: true
                      podAnnotations:
                        type: object
                        additionalProperties:
                          type: string
                        description: Annotations for its pods.
                        nullable: true
                      nodeSelector:
                        type: object
                        additionalProperties:
                          type: string
                        description: Labels that its node must have.
                        nullable: true
                      tolerations:
                        type: array
                        description: Node taints that it tolerates.
                        items:
                          type: object
                          description: As in a pod.
                          properties:
                            key:
                              type: string
                              description: "The taint's key."
                              nullable: true
                            operator:
                              type: string
                              description: "`Equal` or `Exists`. Default: `Equal`."
                              nullable: true
                            value:
                              type: string
                              description: "The taint's value."
                              nullable: true
                            effect:
                              type: string
                              description: "`NoSchedule`, `PreferNoSchedule` or `NoExecute`. Default: any."
                              nullable: true
                            tolerationSeconds:
                              type: integer
                              description: "For `NoExecute`: seconds before eviction."
                              format: int32
                              maximum: 2147483647
                              minimum: 0
                              nullable: true
                        nullable: true
                      autoscale:
                        type: object
                        description: "Scales on CPU use, instead of `replicas`."
                        nullable: true
                        properties:
                          min:
                            type: integer
                            description: "The fewest pods. Two or more adds a PodDisruptionBudget. Default: as for `replicas`."
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            nullable: true
                          max:
                            type: integer
                            description: The most pods. Required.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            nullable: true
                          cpu:
                            type: integer
                            description: "The target CPU use, in percent of the request. Default: 80."
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            nullable: true
                      probes:
                        type: object
                        description: "The timing of its probes. Their path is the profile's `healthPath`."
                        nullable: true
                        properties:
                          liveness:
                            type: object
                            description: "Restarts a pod that hangs. Default: after 20 s, every 15 s, waiting 5 s."
                            nullable: true
                            properties:
                              initialDelaySeconds:
                                type: integer
                                description: Seconds before the first probe.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              periodSeconds:
                                type: integer
                                description: Seconds between probes.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              timeoutSeconds:
                                type: integer
                                description: Seconds to wait for an answer.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              failureThreshold:
                                type: integer
                                description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                          readiness:
                            type: object
                            description: "Holds traffic until the agent answers. Default: after 10 s, every 10 s, waiting 3 s."
                            nullable: true
                            properties:
                              initialDelaySeconds:
                                type: integer
                                description: Seconds before the first probe.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              periodSeconds:
                                type: integer
                                description: Seconds between probes.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              timeoutSeconds:
                                type: integer
                                description: Seconds to wait for an answer.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              failureThreshold:
                                type: integer
                                description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                          startup:
                            type: object
                            description: "Delays the other probes during a slow start. `{}` enables it. Default: every 5 s, 60 times, waiting 3 s."
                            nullable: true
                            properties:
                              initialDelaySeconds:
                                type: integer
                                description: Seconds before the first probe.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              periodSeconds:
                                type: integer
                                description: Seconds between probes.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              timeoutSeconds:
                                type: integer
                                description: Seconds to wait for an answer.
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                              failureThreshold:
                                type: integer
                                description: "Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`."
                                format: int32
                                maximum: 2147483647
                                minimum: 0
                                nullable: true
                      storage:
                        type: object
                        description: The volume of a stateful agent.
                        nullable: true
                        properties:
                          mountPath:
                            type: string
                            description: "Where the volume is mounted. Default: `/data`."
                            nullable: true
                          size:
                            description: "The size of each replica's volume. Default: `1Gi`."
                            nullable: true
                            x-kubernetes-int-or-string: true
                          className:
                            type: string
                            description: "The StorageClass. Default: the cluster's."
                            nullable: true
                          whenDeleted:
                            type: string
                            description: "Whether the volumes outlive the agent. Default: `keep`."
                            nullable: true
                            pattern: "^(keep|delete)$"
                  description: Overrides for each environment.
                  nullable: true
              required:
                - role
              x-kubernetes-validations:
                - fieldPath: ".schedule"
                  message: "a realtime agent has no schedule; remove it, or set `executionMode: scheduled`"
                  rule: "!has(self.executionMode) || self.executionMode != 'realtime' || !has(self.schedule)"
                - fieldPath: ".timeZone"
                  message: "a realtime agent has no schedule; remove it, or set `executionMode: scheduled`"
                  rule: "!has(self.executionMode) || self.executionMode != 'realtime' || !has(self.timeZone)"
                - fieldPath: ".port"
                  message: "is for realtime agents only, since a Job serves nothing; remove it"
                  rule: "!has(self.executionMode) || self.executionMode == 'realtime' || !has(self.port)"
                - fieldPath: ".ports"
                  message: "is for realtime agents only, since a Job serves nothing; remove it"
                  rule: "!has(self.executionMode) || self.executionMode == 'realtime' || !has(self.ports)"
                - fieldPath: ".replicas"
                  message: "is for realtime agents only, since a Job serves nothing; remove it"
                  rule: "!has(self.executionMode) || self.executionMode == 'realtime' || !has(self.replicas)"
            status:
              type: object
              default:
                observedGeneration: -1
              description: What the operator last saw.
              properties:
                conditions:
                  type: array
                  description: "`Applied` says whether the spec is in effect, and `Ready` whether the workload is healthy. `Reconciling`, `Stalled` and `RollingOut` appear only while true."
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      reason:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                executionHistory:
                  type: array
                  description: The latest runs, newest first.
                  items:
                    type: object
                    properties:
                      completionTime:
                        type: string
                        description: When it succeeded or failed.
                      job:
                        type: string
                        description: "The Job's name."
                      phase:
                        type: string
                        description: "`Unknown` if the Job was deleted before it was seen to end."
                        enum:
                          - Pending
                          - Running
                          - Succeeded
                          - Failed
                          - Unknown
                      reason:
                        type: string
                        description: Why it failed.
                      startTime:
                        type: string
                        description: When the Job was made.
                    required:
                      - job
                      - phase
                      - startTime
                  maxItems: 10
                lastApplied:
                  type: object
                  description: "The operator's bookkeeping. It applies an edit at once, but rolls out a new profile or operator in batches, called waves."
                  properties:
                    attempted:
                      type: string
                      description: The digest of newer objects that the operator failed to apply in their wave.
                    objects:
                      type: string
                      description: The digest of the objects that they rendered to.
                    policy:
                      type: object
                      description: "The latest change of an Agent's network policy."
                      properties:
                        digest:
                          type: string
                          description: Empty if the policy was removed.
                        soakEnd:
                          type: integer
                          description: When its probes will have shown whether the change cut it off, in Unix time. It stays in its wave until then.
                          format: int64
                    revision:
                      type: string
                      description: The digest of the generation and the waivers.
                    time:
                      type: string
                      description: When those were applied.
                    waveEndTime:
                      type: string
                      description: When it became ready with them in a wave.
                lastExecutionTime:
                  type: string
                  description: When the latest run began.
                  format: date-time
                lastRun:
                  type: object
                  description: The latest request for a manual run that the operator accepted.
                  properties:
                    job:
                      type: string
                      description: The Job that was made for it.
                    request:
                      type: string
                      description: "The value of the annotation `plimsoll.dev/run`."
                  required:
                    - request
                    - job
                networkObjects:
                  type: array
                  description: "Its network policy and its route, each as `Kind/name`. Each stays listed until the operator sees it deleted."
                  items:
                    type: string
                observedGeneration:
                  type: integer
                  description: The generation that this status describes.
                  format: int64
                phase:
                  type: string
                  description: The state in one word.
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                    - Unknown
                secretKeys:
                  type: array
                  description: The keys of the synced Secret with which its pods last ran.
                  items:
                    type: string
                waveStartTime:
                  type: string
                  description: When it entered the current wave. The next wave waits until it is ready, or this field is removed.
          required:
            - spec
          x-kubernetes-validations:
            - message: "the name must have at most 63 lower-case letters, digits and `-`, starting with a letter and ending with a letter or digit"
              rule: "self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')"
      served: true
      subresources:
        status: {}
