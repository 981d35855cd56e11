# With an empty kubeconfig, kubectl and Helm try a default address. With this one they stop before they connect, since the
# program that would log them in does not exist.
apiVersion: v1
kind: Config
current-context: none
contexts:
  - name: none
    context: { cluster: none, user: none }
clusters:
  - name: none
    cluster: { server: "https://cluster.invalid" }
users:
  - name: none
    user:
      exec: { apiVersion: client.authentication.k8s.io/v1, command: this-test-has-no-cluster, interactiveMode: Never }
