//! `plimsoll doctor` on the incidents in tests/incidents/. The control plane is real, and the kubelet's part is staged.

mod data;
mod kubelet;
mod objects;
mod stage;
mod webhooks;

use plimsoll_tests::{Ran, require};
use serde_json::{Value, json};

use data::Incident;
use objects::{items, store, text};
use stage::{Scene, Stage, in_parallel};

/// A user who may do anything, and whose requests the audit log records. The staging uses another.
const USER: &str = "dev";

/// Namespaces are numbered, so that no name gives the cause away.
fn scenes(incidents: impl IntoIterator<Item = Incident>) -> Vec<Scene> {
    let scene =
        |(index, incident)| Scene { namespace: format!("team-{index:02}"), agent: "decomposer".into(), incident };
    incidents.into_iter().enumerate().map(scene).collect()
}

/// Asks about the agent by name, or about the platform.
fn examine(stage: &Stage, scene: &Scene) -> Result<(), String> {
    let incident = &scene.incident;
    let ran = stage.doctor(USER, scene, incident.cause.as_ref().map(|_| scene.agent.as_str()));
    judge(scene, &ran).map_err(|miss| format!("{}: {miss}\n  {}", incident.name, incident.story))
}

fn judge(scene: &Scene, ran: &Ran) -> Result<(), String> {
    let incident = &scene.incident;
    let report: Value = serde_json::from_str(&ran.stdout).map_err(|_| format!("no report: {ran:?}"))?;
    let agent = items(&report["agents"]).iter().find(|agent| agent["namespace"] == scene.namespace);
    let (cause, diagnoses) = match (&incident.cause, &incident.platform_cause) {
        (Some(cause), None) => (cause, agent.map_or(&Value::Null, |agent| &agent["diagnoses"])),
        (None, Some(cause)) => (cause, &report["platform"]),
        _ => return Err("give either `cause` or `platformCause`".into()),
    };
    if diagnoses[0]["cause"] != *cause {
        return Err(format!("expected {cause} first, and got {diagnoses}"));
    }
    let said = diagnoses[0].to_string();
    let mut words = incident.mentions.iter().map(|word| word.replace("{ns}", &scene.namespace));
    if let Some(word) = words.find(|word| !said.to_lowercase().contains(&word.to_lowercase())) {
        return Err(format!("the cause is right, but `{word}` is not in {said}"));
    }
    if ran.code != Some(1) || incident.cause.is_some() && agent.is_some_and(|agent| agent["healthy"] != false) {
        return Err(format!("the cause is right, but it exits with {:?} after {report}", ran.code));
    }
    Ok(())
}

fn assert_only_reads_and_no_secrets(stage: &Stage) {
    let requests = stage.cluster.audit_log();
    assert!(requests.iter().any(|request| request["objectRef"]["resource"] == "events"), "`doctor` is not in the log");
    for request in requests {
        let (verb, uri) = (text(&request["verb"]), text(&request["requestURI"]));
        assert!(matches!(verb, "get" | "list") && request["objectRef"]["resource"] != "secrets", "{verb} {uri}");
    }
}

#[test]
fn doctor_names_the_cause_of_each_incident() {
    require!();
    let scenes = scenes(data::incidents());
    let reported = scenes.iter().filter(|scene| scene.incident.report.is_some()).count();
    assert!(scenes.len() >= 20 && reported >= 10);
    let stage = Stage::with(&scenes);

    let (apart, last): (Vec<_>, Vec<_>) = scenes.iter().partition(|scene| scene.incident.cluster_wide.is_empty());
    let mut results = in_parallel(&apart, |scene| examine(&stage, scene));
    for scene in last {
        let arguments: Vec<_> = scene.incident.cluster_wide.iter().map(String::as_str).collect();
        stage.cluster.kubectl(&arguments).ok();
        stage.forget_kinds();
        results.push(examine(&stage, scene));
        stage.install_policy(&scenes);
    }

    let misses: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(misses.is_empty(), "{} of {} missed:\n\n{}", misses.len(), scenes.len(), misses.join("\n\n"));
    assert_only_reads_and_no_secrets(&stage);
}

#[test]
fn doctor_is_quiet_on_a_healthy_fleet_on_each_platform() {
    require!();
    let agents = data::healthy_agents();
    let fleet = |(platform, namespace): (&'static str, &'static str)| {
        agents.iter().map(move |(name, story)| Scene {
            namespace: namespace.into(),
            agent: name.clone(),
            incident: Incident { name: format!("{name} on {platform}"), platform: platform.into(), ..story.clone() },
        })
    };
    let homes = [("aks", "agents"), ("eks", "on-eks"), ("gke", "on-gke"), ("local", "on-laptop")];
    let scenes: Vec<_> = homes.into_iter().flat_map(fleet).collect();
    let stage = Stage::with(&scenes);

    let mut complaints = Vec::new();
    for fleet in scenes.chunks(agents.len()) {
        let ran = stage.doctor(USER, &fleet[0], None);
        let (code, report) = (ran.code, ran.json());
        let mut names: Vec<_> = items(&report["agents"]).iter().map(|agent| text(&agent["name"])).collect();
        names.sort_unstable();
        assert_eq!(names, agents.keys().collect::<Vec<_>>(), "{}", fleet[0].namespace);

        let is_suspect = |agent: &&Value| agent["healthy"] != true || agent["diagnoses"] != json!([]);
        let suspects = items(&report["agents"]).iter().filter(is_suspect);
        let said = suspects.chain(items(&report["platform"])).chain(items(&report["notChecked"]));
        complaints.extend(said.map(|it| format!("{}: {it}", fleet[0].incident.platform)));
        complaints.extend((code != Some(0)).then(|| format!("{}: exit code {code:?}", fleet[0].incident.platform)));
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
    assert_only_reads_and_no_secrets(&stage);
}

/// The token of an account that may read whatever `doctor` could want, except one resource.
fn reader_without(stage: &Stage, resource: &str) -> String {
    let core = "pods events namespaces nodes services endpoints configmaps serviceaccounts resourcequotas limitranges \
                persistentvolumeclaims replicationcontrollers";
    let groups = "apps batch autoscaling policy discovery.k8s.io storage.k8s.io networking.k8s.io apiextensions.k8s.io \
                  admissionregistration.k8s.io secrets-store.csi.x-k8s.io external-secrets.io opentelemetry.io \
                  policies.kubewarden.io";
    let resources: Vec<_> = core.split(' ').filter(|it| *it != resource).collect();
    let name = format!("no-{resource}");
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": name},
        "rules": [
            {"apiGroups": [""], "resources": resources, "verbs": ["get", "list"]},
            {"apiGroups": groups.split(' ').collect::<Vec<_>>(), "resources": ["*"], "verbs": ["get", "list"]},
        ],
    });
    let cluster = &stage.cluster;
    store(&cluster.api("admin"), &role);
    cluster.kubectl(&["create", "serviceaccount", &name]).ok();
    let (role, account) = (format!("--clusterrole={name}"), format!("--serviceaccount=default:{name}"));
    cluster.kubectl(&["create", "clusterrolebinding", &name, &role, &account]).ok();
    cluster.token("default", &name)
}

#[test]
fn doctor_names_a_permission_that_it_lacks_and_does_not_say_healthy() {
    require!();
    // Only an event shows the first one's cause. Only the pod shows that anything is wrong with the second.
    let hidden = [("azure-subject-not-federated", "events"), ("telemetry-operator-was-away", "pods")];
    let incidents = data::incidents();
    let scenes = scenes(hidden.map(|(name, _)| incidents.iter().find(|it| it.name == name).unwrap().clone()));
    let stage = Stage::with(&scenes);

    for (scene, (_, resource)) in scenes.iter().zip(hidden) {
        let ran = stage.doctor(&reader_without(&stage, resource), scene, Some(&scene.agent));
        assert_ne!(ran.code, Some(0), "without {resource}: {}", ran.stdout);
        let report = ran.json();
        let gaps = report["notChecked"].to_string();
        assert!(gaps.contains("list") && gaps.contains(resource), "without {resource}: {report}");
        assert_eq!(report["agents"][0]["healthy"], false, "without {resource}: {report}");
    }
}
