//! The profile that most agents keep.

use plimsoll_core::infer::infer_profile;
use plimsoll_core::starters::STARTERS;

use super::*;

/// The manifests of agents with these names, as a platform with this profile renders them.
fn fleet(profile: &str, namespace: &str, names: &[&str]) -> Vec<Source> {
    let render = |name: &&str| {
        let spec = "{role: r, secrets: {TOKEN: token}, probes: {startup: {}}}";
        let text = format!(
            "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: {name}, namespace: {namespace}}}, spec: {spec}}}"
        );
        let rendered = Document::parse(&text).unwrap().render(
            &Profile::parse(profile).unwrap(),
            &RenderOptions::default(),
            &NoHelm,
        );
        Source::new(format!("{namespace}/{name}.yaml"), text_of(&rendered.unwrap()))
    };
    names.iter().map(render).collect()
}

fn inferred(sources: &[Source]) -> String {
    let verdict = opened(sources.to_vec(), &Profile::default(), CheckOptions::default()).judge().unwrap();
    infer_profile(&verdict, false).expect("some workloads")
}

fn edited(mut sources: Vec<Source>, count: usize, old: &str, new: &str) -> Vec<Source> {
    for source in &mut sources[..count] {
        assert!(source.text.contains(old), "{old}");
        source.text = source.text.replace(old, new);
    }
    sources
}

#[test]
fn a_label_on_the_pods_alone_marks_an_agent_too() {
    let mut sources = fleet(IRSA, "ai", &["a", "b", "c"]);
    let text = &mut sources[2].text;
    *text = text.replace("    tier: ai\n", "").replacen("      labels:\n", "      labels:\n        tier: ai\n", 1);
    for source in &mut sources {
        source.text = source.text.replace("agent.type", "kind").replace("plimsoll.dev/", "");
    }
    let profile = inferred(&sources);
    assert!(profile.contains("agentSelector: {tier: ai} # 3 of 3"), "{profile}");
    assert!(profile.contains("# Taken for agents: `a`, `b`, `c`\n"), "{profile}");
}

const IRSA: &str = "{namespace: ai, serviceAccount: '{name}', secret: '{name}-secrets', telemetry: sdk, imageRegistry: r.example/ai, \
    identity: {provider: aws, role: 'arn:aws:iam::111122223333:role/agent-{name}'}, agentSelector: {tier: ai}, servicePort: 8080, \
    secrets: {provider: external-secrets, store: ClusterSecretStore/company}, gatewayUrl: 'http://hub.ai.svc.corp', clusterDomain: corp, \
    healthPath: {liveness: /healthz, readiness: /readyz}, names: {registryUrl: HUB_URL, selfUrl: PUBLIC_URL, configMap: 'env-{name}', \
    appLabel: app.kubernetes.io/name, environmentAttribute: team.stage, roleAttribute: team.role}}";

#[test]
fn a_fleet_passes_under_the_profile_that_is_inferred_from_it() {
    let starters = STARTERS.map(|(_, profile)| (profile, "agents"));
    for (profile, namespace) in starters.into_iter().chain([("", "agents"), (IRSA, "ai")]) {
        for names in [&["intake"][..], &["intake", "writer", "a"]] {
            let sources = fleet(profile, namespace, names);
            let inferred = inferred(&sources);
            let report = check(&sources, &Profile::parse(&inferred).unwrap(), &CheckOptions::default());
            assert_eq!((report.agents.len(), broken_in(&sources, &inferred)), (names.len(), vec![]), "{inferred}");
            assert!(inferred.lines().count() < 40 && !inferred.contains("rules"), "{inferred}");
        }
    }
}

#[test]
fn an_inferred_profile_renders_the_fleets_secrets_as_they_are() {
    for (_, profile) in &STARTERS[1..3] {
        let sources = fleet(profile, "agents", &["intake", "writer"]);
        assert_eq!(fleet(&inferred(&sources), "agents", &["intake", "writer"]), sources, "{}", inferred(&sources));
    }
}

#[test]
fn each_value_has_its_count_and_the_agent_that_differs_is_found() {
    let sources = edited(fleet(IRSA, "ai", &["intake", "writer", "router"]), 1, "role/agent-intake", "role/admin");
    insta::assert_snapshot!(inferred(&sources));
    assert_eq!(broken_in(&sources, &inferred(&sources)), ["identity-binding"]);
}

#[test]
fn a_fleet_without_cpu_limits_is_not_asked_for_them() {
    let mut sources = fleet("cpuLimit: false", "agents", &["a", "b"]);
    sources.extend(fleet("", "agents", &["c"]));
    assert!(inferred(&sources).contains("cpuLimit: false # 2 of 3"), "{}", inferred(&sources));
}

#[test]
fn one_stored_secret_an_agent_becomes_the_rule() {
    let one_by_one = fleet(crate::fleet_habits::ONE_SECRET_EACH, "agents", &["intake", "writer", "router"]);
    let in_bulk = |source: &Source| {
        let name = source.name.trim_start_matches("agents/").trim_end_matches(".yaml");
        let text =
            source.text.replace("  data:\n", &format!("  dataFrom: [{{extract: {{key: ai/{name}}}}}]\n  data:\n"));
        Source::new(&source.name, text.replace("property: token", "version: token"))
    };
    for sources in [one_by_one.iter().map(in_bulk).collect(), one_by_one] {
        let sources = edited(sources, 1, "key: ai/intake", "key: ai/writer");
        assert!(inferred(&sources).contains("path: \"ai/{name}\" # 2 of 3"), "{}", inferred(&sources));
        assert!(broken_in(&sources, &inferred(&sources)).contains(&"secret-source"));
    }
}

#[test]
fn a_key_that_each_namespace_sets_is_not_said_to_be_left_out() {
    let in_namespace =
        |name: &str| fleet(&IRSA.replace("role/agent-", &format!("role/{name}-")), name, &["intake", "writer"]);
    let text = inferred(&[in_namespace("dev"), in_namespace("prod")].concat());
    assert!(text.contains("role/dev-{name}") && !text.contains("identity.role is left out"), "{text}");
    assert!(text.contains("# identity.role is set for each of the namespaces above. In another, any passes"), "{text}");

    let lone = fleet(&IRSA.replace("role/agent-", "role/lone-"), "lone", &["stray"]);
    let text = inferred(&[in_namespace("dev"), in_namespace("prod"), lone].concat());
    assert!(text.contains("# identity.role is left out") && !text.contains("  role:"), "{text}");
}

#[test]
fn one_environment_does_not_outvote_the_first_homes_own_agents() {
    let in_namespace = |name: &str, agents| fleet(&IRSA.replace("role/agent-", &format!("role/{name}-")), name, agents);
    let prod = in_namespace("prod", &["intake", "writer", "router", "editor"]);
    let prod = edited(prod, 1, "role/prod-intake", "role/staging-intake");
    let sources = [prod, in_namespace("staging", &["intake", "writer", "router"])].concat();
    let text = inferred(&sources);
    assert!(text.contains("role/prod-{name}\" # 3 of 4"), "{text}");
    let at_fault = findings(&sources, &text).into_iter().filter(|found| found.rule == "identity-binding");
    assert_eq!(at_fault.map(|found| found.location.file).collect::<Vec<_>>(), ["prod/intake.yaml"]);
}

#[test]
fn a_tie_is_never_guessed() {
    let sources = fleet("serviceAccount: one", "agents", &["a", "b", "c", "d"]);
    let text = inferred(&edited(sources, 2, "serviceAccountName: one", "serviceAccountName: two"));
    assert!(
        text.contains("# serviceAccount is left out, since no value is kept by most of 4: `two` (2), `one` (2). The default, `agents-sa`, applies"),
        "{text}"
    );
    assert!(!text.contains("\nserviceAccount"), "{text}");
}

#[test]
fn what_most_agents_do_wrong_does_not_become_the_rule() {
    let sources =
        edited(fleet("", "agents", &["a", "b"]), 2, "serviceAccountName: agents-sa", "serviceAccountName: default");
    let sources = edited(sources, 2, "  LOG_LEVEL:", "  DB_PASSWORD: hunter2\n  LOG_LEVEL:");
    let sources = edited(sources, 2, "http://agent-gateway", "http://admin:hunter2@agent-gateway");
    let text = inferred(&sources);
    assert!(!text.contains("hunter2"), "{text}");
    let mut rules = broken_in(&sources, &text);
    rules.dedup();
    assert_eq!(rules, ["config-secret", "registry-url", "service-account"]);
}

#[test]
fn each_namespace_keeps_its_own_role() {
    let platform = |namespace: &str| {
        let profile = IRSA.replace("namespace: ai,", &format!("namespace: {namespace},"));
        fleet(&profile.replace("role/agent-", &format!("role/{namespace}-")), namespace, &["intake", "writer"])
    };
    let sources = ["qa", "live", "demo"].map(platform).concat();
    let text = inferred(&sources);
    assert_eq!(broken_in(&sources, &text), NONE, "{text}");
    assert_eq!(broken_in(&edited(sources, 1, "role/qa-", "role/live-"), &text), ["identity-binding"], "{text}");
}

#[test]
fn a_second_namespace_becomes_a_home_with_what_differs_there() {
    let platform = |namespace: &str, names| {
        fleet(&format!("{{namespace: {namespace}, gatewayUrl: 'http://hub.{namespace}'}}"), namespace, names)
    };
    for prod in [&["a", "b"][..], &["a", "b", "c"]] {
        let sources = [platform("ai-dev", &["a", "b"]), platform("ai-prod", prod)].concat();
        let text = inferred(&sources);
        assert!(text.contains("  ai-dev: {gatewayUrl: "), "{text}");
        assert_eq!(broken_in(&sources, &text), NONE, "{text}");
    }
}

#[test]
fn among_unmarked_workloads_a_database_is_no_agent() {
    let workload = |name: &str, image: &str| {
        let spec = format!("{{containers: [{{name: c, image: '{image}'}}]}}");
        Source::new(
            format!("{name}.yaml"),
            format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, namespace: ai}}, spec: {spec}}}"),
        )
    };
    let sources = [workload("a", "r.example/redis-agent:1"), workload("b", "b:1"), workload("cache", "redis:7")];
    let profile = Profile::parse(&inferred(&sources)).unwrap();
    let report = check(&sources, &profile, &CheckOptions::default());
    assert_eq!((report.agents.len(), profile.exempt), (2, vec!["Pod/ai/cache".into()]));
}

#[test]
fn two_habits_of_naming_accounts_are_both_listed() {
    let [some, others] = [("{name}-sa", ["a", "b"]), ("sa-{name}", ["c", "d"])]
        .map(|(pattern, names)| fleet(&format!("serviceAccount: '{pattern}'"), "agents", &names));
    let text = inferred(&[some, others].concat());
    assert!(text.contains("serviceAccount: [\"{name}-sa\", \"sa-{name}\"]"), "{text}");
}
