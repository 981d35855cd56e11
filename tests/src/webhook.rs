//! The policy behind TLS, registered as `plimsoll policy` prints it. This does the job of Kubewarden's controller.
//!
//! The server is a small one of our own, or Kubewarden's when `POLICY_SERVER` names its binary.

use std::net::TcpStream;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Json;
use axum_server::tls_rustls::RustlsConfig;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{Api, Cluster, Daemon, Lookup, Policy, eventually, free_port, plimsoll, run};

/// What Kubewarden gives a policy that sets no limit.
const DEFAULT_LIMIT_SECONDS: u64 = 2;

/// Dropping it stops the server and leaves the registration, as an outage would.
pub struct Webhook {
    _ours: Option<Runtime>,
    _kubewardens: Option<Daemon>,
    delay: Arc<Mutex<Duration>>,
}

impl Webhook {
    /// `arguments` go to `plimsoll policy`. The governed namespaces must exist.
    pub fn install(cluster: &Cluster, arguments: &[&str]) -> Self {
        let module = format!("file://{}", Policy::path().display());
        let printed = run(plimsoll().args(["policy", "--format=json", "--module", &module]).args(arguments), "").json();
        Self::install_printed(cluster, printed)
    }

    /// Likewise, from the JSON that some release's `plimsoll policy` printed. Its `module` must be the built one.
    pub fn install_printed(cluster: &Cluster, mut printed: Value) -> Self {
        let objects = printed["items"].as_array_mut().expect("a list");
        let mut policies = objects.split_off(objects.partition_point(|it| it["kind"] != "ClusterAdmissionPolicy"));
        let (mut policy, server) = (policies.pop().expect("a policy"), objects.pop().expect("a server"));
        assert_eq!(server["kind"], "PolicyServer");
        // They differ only in their rules, so one webhook serves for all.
        let rules = policy["spec"]["rules"].as_array_mut().expect("rules");
        rules.extend(policies.iter().flat_map(|other| other["spec"]["rules"].as_array().cloned().expect("rules")));
        cluster.add_namespace("kubewarden");
        cluster.apply(&printed.to_string()).ok();

        let (token, port) = (
            cluster.token("kubewarden", server["spec"]["serviceAccountName"].as_str().expect("an account")),
            free_port(),
        );
        let (spec, delay) = (&policy["spec"], Arc::default());
        let theirs = std::env::var_os("POLICY_SERVER")
            .map(|binary| kubewarden(Command::new(binary), cluster, spec, &token, port));
        let ours = theirs.is_none().then(|| serve(cluster, spec, &token, port, Arc::clone(&delay)));
        register(cluster, &policy, port);
        Self { _ours: ours, _kubewardens: theirs, delay }
    }

    /// Makes each look-up of our own server take this much longer.
    pub fn slow_down(&self, delay: Duration) {
        *self.delay.lock().expect("the delay") = delay;
    }
}

fn register(cluster: &Cluster, policy: &Value, port: u16) {
    let (name, spec) = (policy["metadata"]["name"].as_str().expect("a name"), &policy["spec"]);
    let mut webhook = json!({
        "name": format!("{name}.kubewarden.admission"),
        "clientConfig": {"url": format!("https://127.0.0.1:{port}/validate/plimsoll"), "caBundle": BASE64_STANDARD.encode(&cluster.ca)},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    });
    for key in ["rules", "namespaceSelector", "matchConditions", "failurePolicy", "timeoutSeconds"] {
        webhook[key] = spec[key].clone();
    }
    let kind = "ValidatingWebhookConfiguration";
    cluster.apply(&json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "webhooks": [webhook]}).to_string()).ok();

    let namespace = &spec["namespaceSelector"]["matchExpressions"][0]["values"][0];
    let data = json!({"AGENT_SELF_URL": "", "DB_PASSWORD": "not-a-real-one"});
    let probe = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe", "namespace": namespace}, "data": data});
    let probe = || cluster.kubectl_as("dev", &["create", "--dry-run=server", "--filename=-"], &probe.to_string());
    eventually("the API server calls the webhook", || probe().stderr.contains("[config-secret]").then_some(()));
}

fn kubewarden(mut command: Command, cluster: &Cluster, spec: &Value, token: &str, port: u16) -> Daemon {
    let policies = json!({"plimsoll": {
        "module": spec["module"],
        "policyMode": spec["mode"],
        "settings": spec["settings"],
        "timeoutEvalSeconds": spec["timeoutEvalSeconds"],
        "contextAwareResources": spec["contextAwareResources"],
        "hostCapabilities": ["kubernetes/get_resource"],
    }});
    std::fs::write(cluster.folder().join("policies.yml"), policies.to_string()).expect("a policies file");
    command.args(["--policies=policies.yml", "--addr=127.0.0.1", "--cert-file=tls.crt", "--key-file=tls.key"]);
    command.arg(format!("--port={port}")).arg(format!("--readiness-probe-port={}", free_port()));
    // Left to itself it downloads Sigstore's trust root, which no test needs. A missing file only makes it warn.
    command.arg("--sigstore-trust-config=none.json");
    command.env("KUBECONFIG", cluster.kubeconfig(token)).current_dir(cluster.folder());
    let mut server = Daemon::start(&mut command, &cluster.folder().join("policy-server.log"));
    server.wait_until("the policy server listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    server
}

fn serve(cluster: &Cluster, spec: &Value, token: &str, port: u16, delay: Arc<Mutex<Duration>>) -> Runtime {
    let (policy, spec) = (Policy::built(), Arc::new(spec.clone()));
    let lookup = look_up(cluster.api(token), spec["contextAwareResources"].clone(), delay);
    let review = move |Json(review): Json<Value>| async move {
        let start = Instant::now();
        let mut answer = tokio::task::block_in_place(|| policy.validate(&review["request"], &spec["settings"], lookup));
        if start.elapsed().as_secs() >= spec["timeoutEvalSeconds"].as_u64().unwrap_or(DEFAULT_LIMIT_SECONDS) {
            answer = json!({"accepted": false, "message": "the policy ran out of time", "code": 500});
        }
        let mut response = json!({"uid": review["request"]["uid"], "allowed": true, "warnings": answer["warnings"], "auditAnnotations": answer["audit_annotations"]});
        if spec["mode"] == "protect" {
            response["allowed"] = answer["accepted"].clone();
            response["status"] = json!({"message": answer["message"], "code": answer["code"]});
        }
        Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
    };
    let app = axum::Router::new().route("/validate/plimsoll", axum::routing::post(review));

    let runtime = Runtime::new().expect("a runtime");
    let tls = runtime
        .block_on(RustlsConfig::from_pem_file(cluster.folder().join("tls.crt"), cluster.folder().join("tls.key")))
        .expect("TLS");
    let address = std::net::SocketAddr::from(([127, 0, 0, 1], port));
    runtime.spawn(axum_server::bind_rustls(address, tls).serve(app.into_make_service()));
    runtime
}

/// Gets objects with the policy server's own account, and fails in Kubewarden's words.
fn look_up(api: Api, granted: Value, delay: Arc<Mutex<Duration>>) -> Lookup {
    Arc::new(move |query| {
        let delay = *delay.lock().expect("the delay");
        std::thread::sleep(delay);
        let [api_version, kind, namespace, name] =
            ["api_version", "kind", "namespace", "name"].map(|key| query[key].as_str().unwrap_or_default());
        if !granted
            .as_array()
            .is_some_and(|granted| granted.contains(&json!({"apiVersion": api_version, "kind": kind})))
        {
            return Err(format!("Policy has not been granted access to Kubernetes {api_version}/{kind} resources."));
        }
        let failure =
            match api.request("GET", &format!("{}/{name}", Api::collection(api_version, kind, namespace)), None) {
                (200, object) => return Ok(object),
                (404, status) if status["details"]["name"] == name => {
                    format!(
                        "Cannot find {api_version}/{kind} named '{name}' inside of namespace 'Some(\"{namespace}\")'"
                    )
                }
                (404, _) => format!("Cannot find resource {api_version}/{kind}"),
                (_, status) => format!("ApiError: {}: {}", status["message"], status["reason"]),
            };
        Err(format!("Callback evaluation failure: {failure}"))
    })
}
