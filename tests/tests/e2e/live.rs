//! `check --live` and `report --live` on a real API server, whose audit log shows what they asked for.

use std::sync::OnceLock;

use plimsoll_tests::samples::{self, WORKLOADS, agent, pod, yaml};
use plimsoll_tests::{Cluster, Ran, eventually, plimsoll, require, run};
use serde_json::{Value, json};

/// The value of the agents' Secret.
const PLANTED: &str = "planted-7Hq2-Zx9w-value";
const PLANTED_IN_BASE64: &str = "cGxhbnRlZC03SHEyLVp4OXctdmFsdWU=";

/// A cluster whose namespace `agents` has what the platform provides.
struct Platform {
    cluster: Cluster,
    /// The token of an account with the manual's role in `agents` alone.
    restricted: OnceLock<String>,
}

impl Platform {
    fn on(cluster: Cluster) -> Self {
        cluster.add_secret_definitions();
        cluster.apply(&samples::read("examples/reader.yaml")).ok();
        let platform = Self { cluster, restricted: OnceLock::new() };
        platform.add_namespace("agents");
        platform
    }

    fn new() -> Self {
        Self::on(Cluster::audited())
    }

    fn add_namespace(&self, namespace: &str) {
        self.cluster.add_namespace(namespace);
        let secret = json!({"metadata": {"name": "agents-kv-sync"}, "stringData": {"azure-openai-api-key": PLANTED}});
        let (status, _) = self.cluster.api("admin").request(
            "POST",
            &format!("/api/v1/namespaces/{namespace}/secrets"),
            Some(&secret),
        );
        assert_eq!(status, 201);
        self.apply(&[samples::secret_class(namespace)]);
    }

    fn apply(&self, objects: &[Value]) {
        self.cluster.apply(&yaml(objects)).ok();
    }

    fn admin(&self, line: &str) {
        self.cluster.kubectl(&line.split(' ').collect::<Vec<_>>()).ok();
    }

    fn restricted(&self) -> &str {
        self.restricted.get_or_init(|| {
            self.admin("create serviceaccount reader -n agents");
            self.admin(
                "create rolebinding reader -n agents --clusterrole=plimsoll-reader --serviceaccount=agents:reader",
            );
            self.cluster.token("agents", "reader")
        })
    }

    fn run(&self, token: &str, line: &str) -> Ran {
        let mut command = plimsoll();
        command.args(line.split(' ')).current_dir(self.cluster.folder()).env_remove("GITHUB_STEP_SUMMARY");
        command
            .env("KUBECONFIG", self.cluster.kubeconfig(token))
            .env("KUBECACHEDIR", self.cluster.folder().join("cache"));
        run(&mut command, "")
    }

    fn check(&self, token: &str) -> Value {
        self.run(token, "check --live --format=json").json()
    }

    /// How many requests for resources one check makes.
    fn requests(&self, token: &str) -> usize {
        let count = || self.cluster.audit_log().iter().filter(|event| event["objectRef"].is_object()).count();
        let before = count();
        self.check(token);
        count() - before
    }
}

/// The rule and the place of each error and warning.
fn faults(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "info");
    findings.map(|it| format!("{} {}", it["rule"].as_str().unwrap(), it["file"].as_str().unwrap())).collect()
}

fn agents(report: &Value) -> Vec<&str> {
    let mut files: Vec<_> =
        report["agents"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap()).collect();
    files.sort_unstable();
    files
}

fn agent_in(namespace: &str, name: &str) -> Vec<Value> {
    let text =
        json!(agent(name)).to_string().replace("\"namespace\":\"agents\"", &format!("\"namespace\":\"{namespace}\""));
    serde_json::from_str(&text.replace(&format!("{name}.agents."), &format!("{name}.{namespace}."))).unwrap()
}

fn with_low_threshold(name: &str) -> [Value; 3] {
    let mut objects = agent(name);
    pod(&mut objects[1])["containers"][0]["livenessProbe"]["failureThreshold"] = 1.into();
    objects
}

#[test]
fn every_kind_of_workload_passes_and_is_judged_once() {
    require!();
    let platform = Platform::on(Cluster::audited().and_controllers());
    for kind in WORKLOADS {
        let name = kind.to_lowercase();
        let [map, _, service] = agent(&name);
        platform.apply(&[map, samples::workload(kind, &name), service]);
    }
    platform.admin("create job by-hand --from=cronjob/cronjob -n agents");
    let pods = || platform.cluster.api("admin").list("/api/v1/namespaces/agents/pods").len();
    eventually("each workload but the DaemonSet has a Pod", || (pods() >= 7).then_some(()));

    let mut expected = WORKLOADS.map(|kind| format!("agents/{0}/{0}", kind.to_lowercase()));
    expected.sort();
    for token in ["dev", platform.restricted()] {
        let report = platform.check(token);
        assert_eq!((faults(&report), &report["passedOver"]), (vec![], &json!([])));
        assert_eq!(agents(&report), expected);
    }
}

#[test]
fn a_cluster_has_the_findings_of_the_files_that_were_applied() {
    require!();
    let platform = Platform::new();
    let mut objects = Vec::new();
    let faults: [fn(&mut [Value; 3]); 6] = [
        |[_, workload, _]| pod(workload)["serviceAccountName"] = "default".into(),
        |[_, workload, _]| pod(workload)["containers"][0]["resources"] = json!({}),
        |[_, workload, _]| pod(workload)["containers"][0]["readinessProbe"] = Value::Null,
        |[map, ..]| map["data"]["AGENT_SELF_URL"] = "http://elsewhere".into(),
        |[map, ..]| map["metadata"]["name"] = "renamed".into(),
        |[.., service]| service["spec"]["ports"][0]["targetPort"] = 9.into(),
    ];
    for (number, plant) in faults.iter().enumerate() {
        let mut one = agent(&format!("agent-{number}"));
        plant(&mut one);
        // A cluster's ConfigMap that nothing loads is not judged.
        objects.extend(one.into_iter().filter(|object| object["metadata"]["name"] != "renamed"));
    }
    let backend = json!({"defaultBackend": {"service": {"name": "agent-0", "port": {"number": 9}}}});
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone"});
    for (api_version, kind, spec) in [
        ("networking.k8s.io/v1", "Ingress", backend),
        ("autoscaling/v2", "HorizontalPodAutoscaler", json!({"scaleTargetRef": target, "maxReplicas": 2})),
        ("policy/v1", "PodDisruptionBudget", json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "gone"}}})),
    ] {
        let metadata = json!({"name": "astray", "namespace": "agents"});
        objects.push(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}));
    }
    platform.apply(&objects);

    let fingerprints = |report: Value| {
        let findings = report["findings"].as_array().unwrap().iter();
        let mut all: Vec<_> = findings.map(|it| format!("{} {}", it["rule"], it["fingerprint"])).collect();
        all.sort();
        all
    };
    let in_files = fingerprints(run(plimsoll().args(["check", "-", "--format=json"]), &yaml(&objects)).json());
    assert!(in_files.len() >= faults.len(), "{in_files:?}");
    assert_eq!(in_files.iter().filter(|it| it.contains("dangling-reference")).count(), 3, "{in_files:?}");
    for token in ["dev", platform.restricted()] {
        assert_eq!(fingerprints(platform.check(token)), in_files);
    }
}

#[test]
fn what_the_namespace_lacks_is_a_finding() {
    require!();
    let platform = Platform::new();
    platform.apply(&agent("decomposer"));
    platform.admin("delete -n agents serviceaccount/agents-sa secretproviderclass/agents-kv-spc service/decomposer configmap/decomposer-config");
    let mut found = faults(&platform.check(platform.restricted()));
    found.sort();
    let rules = ["config-missing", "identity-binding", "secret-mount", "service-missing"];
    assert_eq!(found, rules.map(|rule| format!("{rule} agents/deployment/decomposer")));
}

#[test]
fn an_agent_in_another_namespace_is_seen_by_an_account_that_may_look() {
    require!();
    let platform = Platform::new();
    platform.add_namespace("factory");
    platform.apply(&[agent_in("agents", "a"), agent_in("factory", "b")].concat());
    assert_eq!(agents(&platform.check("dev")), ["agents/deployment/a", "factory/deployment/b"]);
    assert_eq!(agents(&platform.run("dev", "check --live -n factory --format=json").json()), ["factory/deployment/b"]);

    let restricted = platform.run(platform.restricted(), "check --live --format=json");
    assert!(restricted.stderr.contains("the other namespaces could not be searched"), "{restricted:?}");
    assert_eq!(agents(&restricted.json()), ["agents/deployment/a"]);
}

#[test]
fn a_forbidden_resource_is_not_checked_and_names_the_permission() {
    require!();
    let platform = Platform::new();
    platform.apply(&agent("decomposer"));
    platform.cluster.apply(&samples::read("examples/reader.yaml").replace("configmaps, ", "")).ok();
    let ran = platform.run(platform.restricted(), "check --live --format=json");
    assert_eq!(ran.code, Some(1));
    let report = ran.json();
    assert_eq!(faults(&report), ["not-checked agents/configmaps"]);
    let message = "ConfigMap objects were not read: the account may not list configmaps in namespace `agents`";
    assert_eq!(report["findings"][0]["message"], message);
    for format in ["text", "sarif", "github", "junit"] {
        let ran = platform.run(platform.restricted(), &format!("check --live --format={format}"));
        assert!(ran.code == Some(1) && ran.stdout.contains("may not list configmaps"), "{ran:?}");
    }
}

/// With an agent whose NetworkPolicy lets nothing out.
fn with_agent_shut_in() -> Platform {
    let platform = Platform::new();
    platform.cluster.add_network_definitions();
    platform.apply(&agent("decomposer"));
    let spec = json!({"podSelector": {"matchLabels": {"app": "decomposer"}}, "policyTypes": ["Egress"]});
    let metadata = json!({"name": "shut", "namespace": "agents"});
    platform.apply(&[
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}),
    ]);
    platform
}

#[test]
fn policies_of_both_kinds_are_judged_together() {
    require!();
    let platform = with_agent_shut_in();
    let found = faults(&platform.check(platform.restricted()));
    assert!(!found.is_empty() && found.iter().all(|fault| fault.starts_with("network-policy ")), "{found:?}");

    let spec = json!({"endpointSelector": {}, "egress": [{"toEntities": ["all"]}]});
    let metadata = json!({"name": "open", "namespace": "agents"});
    platform.apply(&[
        json!({"apiVersion": "cilium.io/v2", "kind": "CiliumNetworkPolicy", "metadata": metadata, "spec": spec}),
    ]);
    assert_eq!(faults(&platform.check(platform.restricted())), [""; 0]);
}

#[test]
fn an_account_that_may_not_read_ciliums_policies_hears_of_it_only_if_the_profile_has_a_network() {
    require!();
    let platform = with_agent_shut_in();
    platform.cluster.apply(&samples::read("examples/reader.yaml").replace("[cilium.io]", "[other.example]")).ok();
    platform.run(platform.restricted(), "check --live --fail-on=warning").ok();

    std::fs::write(platform.cluster.folder().join("plimsoll.yaml"), "network: {provider: cilium}").unwrap();
    assert_eq!(faults(&platform.check(platform.restricted())), ["not-checked agents/ciliumnetworkpolicies.cilium.io"]);
}

#[test]
fn only_reads_are_made_and_no_secret_is_seen() {
    require!();
    let platform = Platform::new();
    platform.apply(&with_low_threshold("decomposer"));
    let checks = ["text", "json", "sarif", "github", "junit"].map(|format| format!("check --live --format={format}"));
    for token in ["dev", platform.restricted()] {
        for line in &checks {
            let ran = platform.run(token, line);
            assert!(
                ran.stdout.contains("probe-threshold") && ran.stdout.contains("agents/deployment/decomposer"),
                "{ran:?}"
            );
        }
        platform.run(token, "report --live").ok();
    }

    let log = platform.cluster.audit_log();
    assert!(log.iter().any(|event| event["responseObject"]["items"][0]["metadata"]["name"] == "decomposer"));
    for event in log {
        assert!(matches!(event["verb"].as_str(), Some("get" | "list")), "{event}");
        assert_ne!(event["objectRef"]["resource"], "secrets");
        assert!([PLANTED, PLANTED_IN_BASE64].iter().all(|value| !event.to_string().contains(value)), "{event}");
    }
}

#[test]
fn a_value_that_only_the_last_applied_copy_has_is_never_printed() {
    require!();
    let platform = Platform::new();
    let mut objects = with_low_threshold("decomposer");
    objects[0]["data"]["DB_PASSWORD"] = PLANTED.into();
    platform.apply(&objects);
    let printed = |line: &str| format!("{:?}", platform.run("dev", line));
    let before = printed("check --live");
    assert!(before.contains("config-secret") && !before.contains(PLANTED), "{before}");

    platform.admin(r#"patch configmap decomposer-config -n agents -p {"data":{"DB_PASSWORD":null}}"#);
    assert_eq!(faults(&platform.check("dev")), ["probe-threshold agents/deployment/decomposer"]);
    for line in ["check --live", "check --live --format=sarif", "report --live --format=html"] {
        assert!(!printed(line).contains(PLANTED), "{line}");
    }
}

#[test]
fn forty_agents_take_as_many_requests_as_two() {
    require!();
    let platform = Platform::new();
    // Every other agent has a namespace of its own.
    let add = |numbers: std::ops::Range<usize>| {
        let mut objects = Vec::new();
        for number in numbers {
            let namespace = if number % 2 == 0 { "agents".into() } else { format!("team-{number}") };
            platform.cluster.add_namespace(&namespace);
            objects.extend(agent_in(&namespace, &format!("agent-{number}")));
        }
        platform.apply(&objects);
        ["dev", platform.restricted()].map(|token| platform.requests(token))
    };
    let (with_two, with_forty) = (add(0..2), add(2..40));
    println!("requests with a full and a restricted account: {with_two:?}");
    assert!(with_two[0] > 0);
    assert_eq!(with_two, with_forty);
    assert_eq!(agents(&platform.check("dev")).len(), 40);
}

#[test]
fn a_baseline_excuses_what_the_cluster_had() {
    require!();
    let platform = Platform::new();
    platform.apply(&with_low_threshold("old"));
    std::fs::write(platform.cluster.folder().join("baseline.json"), platform.check("dev").to_string()).unwrap();
    platform.run("dev", "check --live --baseline=baseline.json --fail-on=warning").ok();

    platform.apply(&with_low_threshold("new"));
    let report = platform.run("dev", "check --live --baseline=baseline.json --format=json").json();
    assert_eq!(faults(&report), ["probe-threshold agents/deployment/new"]);
    assert!(platform.run("dev", "report --live --baseline=baseline.json").ok().contains("1 new finding, 0 fixed"));
}

#[test]
fn the_report_has_readiness_in_every_format() {
    require!();
    let platform = Platform::new();
    let mut objects = agent("decomposer");
    objects[1]["spec"]["replicas"] = 3.into();
    platform.apply(&objects);
    platform.admin(
        r#"patch deployment decomposer -n agents --subresource=status -p {"status":{"replicas":3,"readyReplicas":2}}"#,
    );

    let report = |format: &str| platform.run(platform.restricted(), &format!("report --live --format={format}"));
    for (format, readiness) in [("text", " 2/3 "), ("markdown", "2/3"), ("html", "2/3"), ("csv", ",2,3\r\n")] {
        let output = report(format).ok();
        assert!(output.contains(readiness), "{output}");
    }
    let mut live = report("json").json()["agents"][0].take();
    assert_eq!(live.as_object_mut().unwrap().remove("ready"), Some(json!({"ready": 2, "wanted": 3})));
    let mut in_files =
        run(plimsoll().args(["report", "-", "--format=json"]), &yaml(&objects)).json()["agents"][0].take();
    in_files["file"] = "agents/deployment/decomposer".into();
    assert_eq!(live, in_files);
}

#[test]
fn a_token_that_is_refused_asks_for_a_new_login() {
    require!();
    let ran = Platform::on(Cluster::start()).run("expired", "check --live");
    assert!(
        ran.code == Some(2) && ran.stderr.contains("the login for context `test` failed or has expired"),
        "{ran:?}"
    );
}

#[test]
fn a_server_that_is_down_is_trouble() {
    require!();
    let mut platform = Platform::on(Cluster::start());
    platform.cluster.stop_api_server();
    let ran = platform.run("dev", "report --live");
    assert!(
        ran.code == Some(2) && ran.stderr.starts_with("error: cannot read the cluster of context `test`"),
        "{ran:?}"
    );
}

#[test]
fn a_context_that_does_not_exist_is_trouble() {
    require!();
    let ran = Platform::on(Cluster::start()).run("dev", "check --live --context=prod");
    assert!(
        ran.code == Some(2) && ran.stderr.contains("kubectl has no cluster to read") && ran.stderr.contains("prod"),
        "{ran:?}"
    );
}
