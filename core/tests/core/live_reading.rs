//! What is asked of a cluster, and what a snapshot makes of the answers.

use std::cell::RefCell;

use plimsoll_core::Profile;
use plimsoll_core::doctor::{self, DoctorOptions};
use plimsoll_core::live::{ApiFailure, ApiResource, ApiServer, Purpose, ReadPlan, Snapshot, WhyUnread, read};
use serde_json::{Value, json};

type Reply = Option<Result<Value, ApiFailure>>;

/// Has no object, but for what `reply` says.
struct Scripted<F> {
    reply: F,
    asked: RefCell<Vec<String>>,
}

impl<F: Fn(&str) -> Reply> ApiServer for Scripted<F> {
    fn get(&self, paths: &[String]) -> Vec<Result<String, ApiFailure>> {
        self.asked.borrow_mut().extend_from_slice(paths);
        let groups = json!({"groups": [
            {"name": "apps", "versions": [{"version": "v1"}]},
            {"name": "batch", "versions": [{"version": "v1"}]},
            {"name": "external-secrets.io", "versions": [{"version": "v1alpha1"}, {"version": "v1beta1"}]},
        ]});
        let usual = |path: &str| if path == "/apis" { groups.clone() } else { json!({"items": []}) };
        paths
            .iter()
            .map(|path| (self.reply)(path).unwrap_or_else(|| Ok(usual(path))).map(|it| it.to_string()))
            .collect()
    }
}

fn read_with(more: impl Fn(ReadPlan<'_>) -> ReadPlan<'_>, reply: impl Fn(&str) -> Reply) -> (Snapshot, Vec<String>) {
    let (profile, server) = (Profile::default(), Scripted { reply, asked: RefCell::default() });
    let snapshot = read(&more(ReadPlan::new(&profile, Purpose::Check, None)), &server).unwrap();
    (snapshot, server.asked.into_inner())
}

fn agents_in_own_namespaces(count: usize) -> impl Fn(&str) -> Reply {
    let pod = json!({"serviceAccountName": "agents-sa", "containers": [{"name": "a"}]});
    let agent = move |n| json!({"metadata": {"name": "a", "namespace": format!("team-{n}")}, "spec": {"template": {"spec": pod}}});
    move |path| {
        (path == "/apis/apps/v1/deployments").then(|| Ok(json!({"items": (0..count).map(&agent).collect::<Value>()})))
    }
}

fn only_in_agents(path: &str) -> Reply {
    (path != "/apis" && !path.contains("/namespaces/agents")).then_some(Err(ApiFailure::Forbidden))
}

#[test]
fn agents_in_namespaces_of_their_own_cost_no_request() {
    let (few, many) =
        (read_with(|it| it, agents_in_own_namespaces(2)), read_with(|it| it, agents_in_own_namespaces(40)));
    assert_eq!(few.0.namespaces(), ["agents", "team-0", "team-1"]);
    assert_eq!(many.0.namespaces().len(), 41);
    assert_eq!(few.1, many.1);
}

#[test]
fn a_role_in_the_home_namespace_leaves_no_gap() {
    let (snapshot, _) = read_with(|it| it, only_in_agents);
    assert_eq!(snapshot.gaps(), []);
    assert!(!snapshot.is_cluster_wide());
    assert!(matches!(snapshot.get(&ApiResource::CONFIG_MAPS, "agents", "a"), Ok(None)));
    assert!(matches!(snapshot.get(&ApiResource::CONFIG_MAPS, "other", "a"), Err(WhyUnread::Forbidden(_))));
}

#[test]
fn deployments_alone_do_not_show_that_no_other_namespace_has_an_agent() {
    assert!(read_with(|it| it, |_| None).0.is_cluster_wide());
    let reply = |path: &str| (path == "/apis/batch/v1/cronjobs").then_some(Err(ApiFailure::Forbidden));
    assert!(!read_with(|it| it, reply).0.is_cluster_wide());
}

#[test]
fn a_namespace_is_lacking_only_if_that_was_seen() {
    let lacks = |refused: &[&str], account: bool| {
        let reply = |path: &str| match path.rsplit('/').next()? {
            last if refused.contains(&last) => Some(Err(ApiFailure::Forbidden)),
            "team" => Some(Err(ApiFailure::NotFound)),
            "serviceaccounts" if account => {
                Some(Ok(json!({"items": [{"metadata": {"name": "default", "namespace": "team"}}]})))
            }
            _ => None,
        };
        read_with(|plan| plan.only_in(["team"]), reply).0.lacks_namespace("team")
    };
    assert!(lacks(&[], false) && lacks(&["team"], false));
    assert!(!lacks(&["team"], true) && !lacks(&["team", "serviceaccounts"], false));
}

#[test]
fn a_forbidden_resource_names_its_permission() {
    let (snapshot, _) = read_with(|it| it, |path| path.ends_with("/cronjobs").then_some(Err(ApiFailure::Forbidden)));
    let gaps: Vec<_> = snapshot.gaps().iter().map(|gap| gap.why.to_string()).collect();
    assert_eq!(gaps, ["the account may not list cronjobs.batch in namespace `agents`"]);
}

#[test]
fn a_named_namespace_is_all_that_is_asked_about() {
    let (_, asked) = read_with(|plan| plan.only_in(["team"]), |_| None);
    assert!(asked.len() > 1 && asked[1..].iter().all(|path| path.contains("/namespaces/team")), "{asked:?}");
}

#[test]
fn secrets_are_not_asked_for_even_if_a_plan_has_them() {
    let secrets = || ApiResource::of_manifest("v1", "Secret");
    let (snapshot, asked) = read_with(|plan| plan.with(secrets()).with_object(secrets(), "agents", "a"), |_| None);
    assert!(asked.iter().all(|path| !path.contains("secrets")), "{asked:?}");
    assert_eq!(snapshot.why_unread(&secrets(), "agents"), Some(&WhyUnread::Secret));
}

#[test]
fn a_group_that_is_not_served_is_not_installed_and_no_gap() {
    let (snapshot, _) = read_with(|it| it, only_in_agents);
    assert_eq!(snapshot.why_unread(&ApiResource::SECRET_PROVIDER_CLASSES, "agents"), Some(&WhyUnread::NotInstalled));
}

#[test]
fn a_resource_is_read_in_the_version_that_has_it() {
    let reply = |path: &str| match path.strip_prefix("/apis/external-secrets.io/")? {
        rest if rest.starts_with("v1beta1") => {
            Some(Ok(json!({"items": [{"metadata": {"name": "a", "namespace": "agents"}}]})))
        }
        _ => Some(Err(ApiFailure::NotFound)),
    };
    let (snapshot, _) = read_with(|plan| plan.with(ApiResource::EXTERNAL_SECRETS), reply);
    let found: Vec<_> =
        snapshot.objects_in(&ApiResource::EXTERNAL_SECRETS, "agents").map(|it| &it.api_version).collect();
    assert_eq!(found, ["external-secrets.io/v1beta1"]);
}

#[test]
fn one_object_that_is_not_found_says_nothing_of_the_others() {
    let reply = |path: &str| (path == "/api/v1/namespaces/agents").then_some(Err(ApiFailure::NotFound));
    let (snapshot, _) = read_with(|plan| plan.with_object(ApiResource::NAMESPACES, "", "agents"), reply);
    assert!(matches!(snapshot.get(&ApiResource::NAMESPACES, "", "agents"), Ok(None)));
    assert!(matches!(snapshot.get(&ApiResource::NAMESPACES, "", "other"), Err(WhyUnread::NotAsked)));
}

#[test]
fn an_answer_that_is_no_list_is_a_gap() {
    let (snapshot, _) = read_with(|it| it, |path| path.ends_with("/services").then(|| Ok(json!("a proxy's page"))));
    assert!(matches!(snapshot.why_unread(&ApiResource::SERVICES, "agents"), Some(WhyUnread::Unreachable(_))));
}

#[test]
fn a_snapshot_from_text_keeps_the_field_managers_and_no_secret() {
    let text = "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: agents, managedFields: [{manager: helm}]}}\n\
                ---\n{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: agents}}";
    let snapshot = Snapshot::from_text(text, &Profile::default()).unwrap();
    let managers: Vec<_> = snapshot.all().map(|object| object.managed_fields()).collect();
    assert_eq!(managers, [[json!({"manager": "helm"})]]);
}

#[test]
fn the_role_in_the_manual_allows_all_that_is_asked_for_and_no_secret() {
    let role: Value = serde_yaml::from_str(include_str!("../../../examples/reader.yaml")).unwrap();
    let rules = role["rules"].as_array().unwrap();
    let allows = |resource: &ApiResource| {
        let has = |list: &Value, item: &str| list.as_array().unwrap().contains(&item.into());
        rules.iter().any(|rule| has(&rule["apiGroups"], &resource.group) && has(&rule["resources"], &resource.plural))
    };
    let stores = ["SecretStore", "ClusterSecretStore"];
    let external = stores.map(|kind| format!("secrets: {{provider: external-secrets, store: {kind}/company}}"));
    for profile in external.iter().chain([&String::new()]).map(|text| Profile::parse(text).unwrap()) {
        let plans = [
            ReadPlan::new(&profile, Purpose::Report, None).with_companions(),
            doctor::plan(&profile, &DoctorOptions::default()),
        ];
        let lacking: Vec<_> = plans.iter().flat_map(ReadPlan::resources).filter(|it| !allows(it)).collect();
        assert!(lacking.is_empty(), "{lacking:?}");
    }
    assert!(rules.iter().all(|rule| rule["verbs"] == json!(["get", "list"])));
    assert!(!allows(&ApiResource::of_manifest("v1", "Secret")));
}
