# With an empty kubeconfig, kubectl and Helm try a default address. With this one they stop before they connect, since the
# certificate authority is missing.
apiVersion: v1
kind: Config
current-context: none
contexts:
  - name: none
    context: { cluster: none }
clusters:
  - name: none
    cluster:
      server: https://cluster.invalid
      certificate-authority: this-test-has-no-cluster
