apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-reader
rules:
  - apiGroups: [""]
    resources: [configmaps, namespaces, pods, replicationcontrollers, serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  # A rule for what the cluster does not have does no harm.
  - apiGroups: [secrets-store.csi.x-k8s.io]
    resources: [secretproviderclasses]
    verbs: [get, list]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets]
    verbs: [get, list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list]
  - apiGroups: [keda.sh]
    resources: [scaledjobs, scaledobjects]
    verbs: [get, list]
  - apiGroups: [flagger.app]
    resources: [canaries]
    verbs: [get, list]
