//! What `plimsoll report` says of the network, and `--reaches`.

use serde_json::{Value, json};

use crate::fleet::{agent, lines};
use crate::{CONFIG, Project, WORKLOAD};

pub const CILIUM: &str = "routeParent: edge/public\nnetwork: {provider: cilium}\n";
pub const KUBERNETES: &str = "routeParent: edge/public\nnetwork: {provider: kubernetes}\n";
pub const NO_NETWORK: &str = "routeParent: edge/public\n";
pub const PROFILE: &str = "plimsoll.yaml";
pub const PIPELINE: &str = "apiVersion: plimsoll.dev/v1alpha1\nkind: Pipeline\nmetadata: {name: review}\nspec:\n  modules:\n    \
    - {name: planner, spec: {role: planner}}\n    - {name: llm, spec: {role: worker, egress: [models.example.com]}}\n  \
    links:\n    - {from: planner, to: llm}\n";
pub const SUPPORT: &str = "  route: {host: support.example.com}\n  tools:\n    search: {service: search-mcp, port: 8080, path: /mcp}\n    \
    docs: {url: 'https://docs.example.com/mcp'}\n  egress: ['*.models.example.com']\n";

/// A NetworkPolicy for every pod of the namespace.
pub fn policy(name: &str, egress: &str) -> String {
    format!(
        "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {{name: {name}, namespace: agents}}\n\
         spec:\n  podSelector: {{}}\n  policyTypes: [Egress]\n  egress: {egress}\n"
    )
}

impl Project {
    /// Only the Agent `support`.
    pub fn with_support(profile: &str, fields: &str) -> Self {
        let project = Self::new();
        project.remove("k8s").write(PROFILE, profile).write("support.yaml", &agent("support", fields));
        project
    }

    fn reported(&self, arguments: &str) -> Value {
        let ran = self.run(&format!("report --format=json {arguments}"));
        assert_eq!((ran.code, ran.err.as_str()), (0, ""));
        serde_json::from_str(&ran.out).unwrap()
    }

    fn reach(&self) -> Value {
        self.reported(".")["agents"][0]["reach"].clone()
    }

    fn undeclared(&self) -> Vec<String> {
        lines(&self.reach()["undeclared"], "variable host port effect add")
    }

    fn who_reaches(&self, name: &str) -> Vec<String> {
        lines(&self.reported(&format!("--reaches={name}"))["agents"], "name access")
    }
}

#[test]
fn each_format_has_tools_hosts_and_routes() {
    let project = Project::with_support(KUBERNETES, &format!("{SUPPORT}  config: {{CACHE: 'redis://cache'}}\n"));
    for format in ["text", "csv", "markdown"] {
        insta::assert_snapshot!(format, project.run(&format!("report --format={format}")).out);
    }
    insta::assert_snapshot!("json", serde_json::to_string_pretty(&project.reach()).unwrap());
    let page = project.run("report --format=html").out;
    for text in
        ["search-mcp.agents.svc", "*.models.example.com", "support.example.com", "hosts are not enforced", "cache:6379"]
    {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_fleet_that_says_nothing_of_the_network_gets_no_table_of_it() {
    let project = Project::new();
    assert!(!project.run("report").out.to_lowercase().contains("network"));
    assert_eq!(project.reach()["enforcement"], "not-limited");
}

#[test]
fn a_document_and_its_rendered_files_are_held_as_far_as_the_provider_can() {
    for (profile, expected) in [(CILIUM, "hosts"), (KUBERNETES, "ports"), (NO_NETWORK, "not-limited")] {
        let project = Project::with_support(profile, SUPPORT);
        let of_document = project.reach();
        assert_eq!(of_document["enforcement"], expected);
        project.run("render support.yaml --out k8s");
        assert_eq!(project.remove("support.yaml").reach(), of_document);
    }
}

#[test]
fn a_network_policy_that_opens_no_outside_port_is_not_said_to_leave_hosts_open() {
    let project =
        Project::with_support("network: {}\nidentity: {provider: none}\nsecrets: {provider: kubernetes}\n", "");
    assert_eq!(project.reach()["enforcement"], "no-outside-hosts");
}

#[test]
fn each_environment_has_its_own_reach_beside_the_files_of_another() {
    let fields = "  environments:\n    dev: {egress: [dev.example.com]}\n    prod: {egress: [prod.example.com], route: {host: a.example.com}}\n";
    let project = Project::with_support(CILIUM, fields);
    project.run("render support.yaml --out k8s");
    assert_eq!(
        lines(&project.reported(".")["agents"], "environment reach/hosts/0 reach/routes/0/host reach/enforcement"),
        ["dev dev.example.com null hosts", "prod prod.example.com a.example.com hosts"]
    );
}

#[test]
fn an_agent_that_no_policy_selects_is_not_held() {
    let project = Project::new();
    let elsewhere = policy("other", "[]").replace("podSelector: {}", "podSelector: {matchLabels: {app: other}}");
    project.write(PROFILE, CILIUM).write("k8s/policy.yaml", &elsewhere);
    assert_eq!(project.reach()["enforcement"], "no-policy");
}

#[test]
fn a_further_policy_that_allows_more_is_named() {
    let project = Project::with_support(CILIUM, SUPPORT);
    project.write("platform/deny.yaml", &policy("deny", "[]"));
    assert_eq!(project.reach()["enforcement"], "hosts");
    project.write("platform/web.yaml", &policy("web", "[{ports: [{port: 443}]}]"));
    let reach = project.reach();
    assert_eq!(
        (&reach["enforcement"], &reach["reasons"]),
        (&json!("wider"), &json!(["policy web also allows anything on port 443"]))
    );
}

#[test]
fn an_open_port_that_takes_in_the_cluster_is_wider_than_ports_only() {
    let project = Project::with_support(KUBERNETES, SUPPORT);
    project.write("web.yaml", &policy("web", "[{to: [{ipBlock: {cidr: 0.0.0.0/0}}], ports: [{port: 443}]}]"));
    assert_eq!(project.reach()["enforcement"], "wider");
}

#[test]
fn a_policy_of_another_plugin_leaves_it_unknown() {
    let project = Project::with_support(CILIUM, SUPPORT);
    project.write(
        "calico.yaml",
        "apiVersion: projectcalico.org/v3\nkind: GlobalNetworkPolicy\nmetadata: {name: all}\nspec: {}\n",
    );
    assert_eq!(project.reach()["enforcement"], "unknown");
}

#[test]
fn no_policy_holds_a_pod_on_the_hosts_network() {
    let project = Project::new();
    project.write(PROFILE, CILIUM).write("k8s/deny.yaml", &policy("deny", "[]"));
    project.edit(WORKLOAD, "      serviceAccountName", "      hostNetwork: true\n      serviceAccountName");
    assert_eq!(project.reach()["enforcement"], "no-policy");
}

#[test]
fn a_target_has_its_own_policies_and_not_those_of_another_environment() {
    let project = Project::with_support(CILIUM, SUPPORT);
    project.run("render support.yaml --out base");
    let files =
        std::fs::read_dir(project.path("base")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let files: Vec<_> = files.filter(|file| file != "kustomization.yaml").collect();
    project.remove("support.yaml").write("base/kustomization.yaml", &format!("resources: {files:?}\n"));
    project
        .write("dev/kustomization.yaml", "resources: [../base, open.yaml]\n")
        .write("dev/open.yaml", &policy("open", "[{}]"));
    project.write("prod/kustomization.yaml", "resources: [../base]\n");
    assert_eq!(lines(&project.reported(".")["agents"], "target reach/enforcement"), ["dev wider", "prod hosts"]);
}

#[test]
fn a_link_is_listed_with_and_without_network_and_is_not_cut_off() {
    for profile in [NO_NETWORK, CILIUM] {
        let project = Project::new();
        project.remove("k8s").write(PROFILE, profile).write("pipeline.yaml", PIPELINE);
        let planner = project.reported(".")["agents"][1]["reach"].clone();
        assert_eq!(
            lines(&planner["tools"], "name address link"),
            ["llm http://review-llm.agents.svc.cluster.local true"]
        );
        assert!(planner["undeclared"].as_array().is_none_or(Vec::is_empty));
    }
}

#[test]
fn the_preview_tells_what_is_cut_off_from_what_is_only_undeclared() {
    let fields = "  egress: [models.example.com]\n  config:\n    MODEL: https://models.example.com/v1\n    CRM: https://crm.example.com/a\n    \
        DB_HOST: db.example.com\n    DB_PORT: '5432'\n    CACHE: redis://cache.data.svc\n    LOCAL: http://localhost:9000\n";
    let cache = "CACHE cache.data.svc 6379 cut-off tools: {cache: {service: cache, namespace: data, port: 6379, variable: none}}";
    let database = "DB_HOST db.example.com 5432 cut-off egress: [\"db.example.com:5432\"]";
    let crm = |effect: &str| format!("CRM crm.example.com 443 {effect} egress: [crm.example.com]");
    assert_eq!(Project::with_support(KUBERNETES, fields).undeclared(), [cache, database, &crm("open-port")]);
    assert_eq!(Project::with_support(CILIUM, fields).undeclared(), [cache, &crm("cut-off"), database]);
}

#[test]
fn the_fields_that_the_preview_gives_cover_their_addresses() {
    let config = "  config: {CACHE: 'redis://cache.data.svc', BROKERS: 'kafka.example.com:9092'}\n";
    let project = Project::with_support(CILIUM, config);
    let added: String =
        lines(&project.reach()["undeclared"], "add").iter().map(|field| format!("  {field}\n")).collect();
    assert_eq!(added.lines().count(), 2);
    project.write("support.yaml", &agent("support", &format!("{config}{added}")));
    assert_eq!((project.run("check").code, project.undeclared()), (0, vec![]));
}

#[test]
fn the_preview_reads_sidecars_and_minds_allowed_hosts() {
    let sidecar =
        "  sidecars: [{name: proxy, image: 'registry.example/proxy:1', config: {UPSTREAM: 'https://a.example.org'}}]\n";
    let project = Project::with_support("network: {provider: cilium, allowedHosts: ['*.example.com']}\n", sidecar);
    assert_eq!(lines(&project.reach()["undeclared"], "container variable refused"), ["proxy UPSTREAM true"]);
}

#[test]
fn the_preview_prints_no_user_path_query_or_secret() {
    let project = Project::new();
    let data = "data:\n  A: postgres://alice:hunter2@db.example.com/books?sslkey=hidden\n  B: https://bob:12/34@b.example.com\n  \
        C: https://c.example.com/?next=https://inner.example.com\n";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: agents}\nstringData: {url: 'https://vault.example.com'}\n";
    let variable =
        "- name: D\n              valueFrom: {secretKeyRef: {name: s, key: url}}\n            - name: OTEL_S";
    project.write(PROFILE, CILIUM).write("k8s/secret.yaml", secret);
    project.edit(CONFIG, "\ndata:\n", &format!("\n{data}")).edit(WORKLOAD, "- name: OTEL_S", variable);
    assert_eq!(
        lines(&project.reach()["undeclared"], "variable host port"),
        ["A db.example.com 5432", "C c.example.com 443", "B null null"]
    );
    for format in ["text", "json", "csv", "markdown", "html"] {
        let out = project.run(&format!("report --format={format}")).out;
        for hidden in ["alice", "hunter2", "books", "sslkey", "bob", "inner.example", "vault.example"] {
            assert!(!out.contains(hidden), "{format} has {hidden}");
        }
    }
}

#[test]
fn what_an_annotation_holds_stays_text() {
    let project = Project::new();
    let annotations = r#"{plimsoll.dev/egress: '=1+1|<b>', plimsoll.dev/tools: '{"a": {"url": "https://u:hunter2@a.example.com/b"}}'}"#;
    project.edit(WORKLOAD, "metadata:\n", &format!("metadata:\n  annotations: {annotations}\n"));
    let out = |format: &str| project.run(&format!("report --format={format}")).out;
    assert!(out("csv").contains(",'=1+1|<b>,") && !out("html").contains("|<b>") && !out("markdown").contains("|<b>"));
    assert_eq!(project.reach()["tools"][0]["address"], "a.example.com:443/***");
}

fn three_agents(profile: &str) -> Project {
    let project = Project::with_support(profile, SUPPORT);
    project.write("finder.yaml", &agent("finder", "  tools: {web: {service: search-mcp, port: 8080}}\n"));
    project.write("quiet.yaml", &agent("quiet", ""));
    project
}

#[test]
fn a_service_is_found_by_any_of_its_names() {
    let project = three_agents(CILIUM);
    let whole = "search-mcp.agents.svc.cluster.local";
    for name in ["search", "search-mcp", "search-mcp.agents", whole, &format!("http://{whole}:8080/mcp")] {
        assert_eq!(project.who_reaches(name), ["finder declared", "support declared", "quiet held-back"], "{name}");
    }
}

#[test]
fn a_host_is_matched_by_whole_labels_and_by_its_port() {
    let project = three_agents(CILIUM);
    for (name, is_declared) in [
        ("eu.models.example.com", true),
        ("https://EU.models.example.com/v1", true),
        ("*.example.com", true),
        ("eu.models.example.com:8443", false),
        ("a.eu.models.example.com", false),
        ("evilmodels.example.com", false),
    ] {
        assert_eq!(project.who_reaches(name).contains(&"support declared".into()), is_declared, "{name}");
    }
}

#[test]
fn those_that_could_reach_a_host_anyway_are_told_apart() {
    for (profile, other) in [(CILIUM, "held-back"), (KUBERNETES, "open-port"), (NO_NETWORK, "not-limited")] {
        let expected = ["support declared".into(), format!("finder {other}"), format!("quiet {other}")];
        assert_eq!(three_agents(profile).who_reaches("docs"), expected);
    }
    assert_eq!(three_agents(KUBERNETES).who_reaches("db.example.com:5432")[0], "finder held-back");
}

#[test]
fn a_further_policy_lets_an_agent_reach_a_service() {
    let project = three_agents(CILIUM);
    project.write("open.yaml", &policy("open", "[{to: [{podSelector: {}}]}]"));
    assert_eq!(project.who_reaches("search")[2], "quiet policy");
}

#[test]
fn an_agent_that_calls_one_that_declares_it_is_listed() {
    let project = Project::new();
    project.remove("k8s").write(PROFILE, CILIUM).write("pipeline.yaml", PIPELINE);
    assert_eq!(project.who_reaches("models.example.com"), ["review-llm declared", "review-planner indirect"]);
}

#[test]
fn the_answer_in_each_format() {
    let project = three_agents(KUBERNETES);
    for format in ["text", "json", "csv", "markdown"] {
        let ran =
            project.run(&format!("report --reaches=https://alice:hunter2@docs.example.com/mcp --format={format}"));
        insta::assert_snapshot!(format!("answer_{format}"), ran.out);
    }
    assert!(project.run("report --reaches=docs --format=html").out.contains("agents/support"));
}

#[test]
fn a_name_that_nothing_has_is_said_to_be_so() {
    let ran = three_agents(CILIUM).run("report --reaches=serach");
    assert!(
        ran.out.contains("No tool or Service with that name was found") && ran.out.contains("No agent declares it.")
    );
    let refused = three_agents(CILIUM).run("report --reaches=https://alice:hunter2");
    assert!(refused.code == 2 && !refused.err.contains("hunter2"));
}

#[test]
fn an_agent_is_not_called_held_back_by_a_rule_that_may_let_it_through() {
    for (rule, sought, access) in [
        ("{toFQDNs: [{matchPattern: 'api-*.example.org'}]}", "api-eu.example.org", "unknown"),
        ("{toCIDRSet: [{cidrGroupRef: partners}]}", "api.example.org", "unknown"),
        ("{toEntities: [kube-apiserver]}", "kubernetes.default.svc", "policy"),
        ("{toEntities: [kube-apiserver]}", "api.example.org", "held-back"),
    ] {
        let project = Project::with_support(CILIUM, "");
        let head = "apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nmetadata: {name: more, namespace: agents}";
        project.write("more.yaml", &format!("{head}\nspec: {{endpointSelector: {{}}, egress: [{rule}]}}\n"));
        assert_eq!(project.who_reaches(sought), [format!("support {access}")], "{rule}");
    }
}

#[test]
fn the_preview_offers_no_field_for_what_none_can_name() {
    let fields = "  config: {API: 'https://kubernetes.default.svc', DB_HOST: 10.1.2.3, DB_PORT: '5432'}\n";
    assert_eq!(lines(&Project::with_support(CILIUM, fields).reach()["undeclared"], "add"), ["a policy of your own"; 2]);
}
