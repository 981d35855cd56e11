//! A first run on a platform other than the standard's.

use crate::{CONFIG, Project, WORKLOAD};

fn empty() -> Project {
    Project(tempfile::tempdir().unwrap())
}

pub fn on(platform: &str) -> Project {
    let project = empty();
    project.write("plimsoll.yaml", &project.run(&format!("profile --for {platform}")).out);
    project
}

#[test]
fn every_starter_leads_to_a_clean_agent() {
    for platform in ["aks", "eks", "gke", "local"] {
        let project = on(platform);
        assert_eq!(project.run("init first").code, 0, "{platform}");
        let hints = project.read("agent.yaml").replace("  # ", "  ");
        let ran = project.write("agent.yaml", &hints).run("render agent.yaml --out k8s");
        assert_eq!((ran.code, project.run("check --fail-on info").code), (0, 0), "{platform}: {}", ran.err);

        let said = [ran.err, hints, project.read(WORKLOAD), project.run("explain workload-identity").out];
        assert_eq!(said.concat().to_lowercase().contains("azure"), platform == "aks", "{said:?}");
    }
}

#[test]
fn an_agents_own_objects_come_and_go_with_its_secrets() {
    let project = on("gke");
    let agent = |spec: &str| {
        format!("{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a}}, spec: {{{spec}}}}}")
    };
    project.write("agent.yaml", &agent("role: r, secrets: {TOKEN: token}")).run("render agent.yaml --out k8s");
    assert!(project.read(WORKLOAD).contains("kind: ExternalSecret"));

    project.write("agent.yaml", &agent("role: r"));
    assert_eq!(project.rules("."), ["stale-render"]);
    let ran = project.run("render agent.yaml --out k8s");
    assert!(ran.err.contains("no longer renders: ExternalSecret a-secrets"), "{}", ran.err);
    assert!(project.rules(".").is_empty() && project.read(WORKLOAD).contains("kind: ServiceAccount"));
}

#[test]
fn an_account_that_the_profile_no_longer_describes_is_kept() {
    let (project, accounts) = (empty(), "serviceAccount: '{name}'\nidentity:\n  provider: aws\n");
    project.write("plimsoll.yaml", &format!("{accounts}  role: arn:aws:iam::111122223333:role/a\n")).run("init a");
    let ran = project.write("plimsoll.yaml", accounts).run("render agent.yaml --out k8s");
    assert!(project.read(WORKLOAD).contains("role/a") && project.rules(".").is_empty(), "{}", ran.err);
}

#[test]
fn one_agent_with_a_fault_in_each_environment_is_no_convention() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "default");
    project.write("dev/deployment.yaml", &project.read(WORKLOAD)).write("dev/configmap.yaml", &project.read(CONFIG));
    let ran = project.run("check");
    assert!(ran.out.contains("Checked 2 agents: 2 errors") && !ran.err.contains("--infer"), "{}{}", ran.out, ran.err);
}

#[test]
fn a_check_that_fits_no_agent_says_how_to_go_on() {
    let project = on("local");
    for name in ["a", "b"] {
        project.run(&format!("init {name} --out {name}"));
        std::fs::remove_file(project.path(&format!("{name}/agent.yaml"))).unwrap();
    }
    project.write("plimsoll.yaml", "");
    let ran = project.run("check");
    assert!(ran.err.contains("help: 2 of 2 agents break `") && ran.err.contains("profile --infer"), "{}", ran.err);

    for name in ["a", "b"] {
        let file = format!("{name}/{WORKLOAD}");
        project.write(&file, &project.read(&file).replace("component: agent", "team: x").replace("plimsoll.dev/", ""));
    }
    let ran = project.run("check");
    assert!(ran.err.contains("help: no workload here is marked") && ran.err.contains("profile --infer"), "{}", ran.err);

    let ran = project.write("plimsoll.yaml", &project.run("profile --infer").out).run("check --fail-on warning");
    assert!(ran.code == 0 && ran.out.contains("Checked 2 agents") && ran.err.is_empty(), "{}{}", ran.out, ran.err);
}

#[test]
fn inferring_says_what_it_lacks() {
    let project = empty();
    let ran = project.run("profile --infer");
    assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains("profile --for"), "{}", ran.err);
    assert_eq!(project.run("profile apps").code, 2, "paths are for --infer alone");

    let project = Project::new();
    let ran = project
        .write("k8s/other.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\nspec: [")
        .run("profile --infer");
    assert!(ran.code == 0 && ran.err.contains("1 file could not be read"), "{}", ran.err);
}
