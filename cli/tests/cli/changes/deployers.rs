//! What a change to a deployer's own objects does to the agents that they deploy.

use crate::gitops::{ARGO_HELM, ARGO_KUSTOMIZE, BASE, FLUX_KUSTOMIZATION, VALUES, program};
use crate::{Project, gitops};

impl Project {
    /// The headings of the groups.
    fn headings(&self) -> Vec<String> {
        let is_heading = |line: &&str| line.contains(": ") && !line.starts_with([' ', 'A']);
        self.diff().lines().filter(is_heading).map(Into::into).collect()
    }
}

#[test]
fn an_agent_goes_with_its_application_though_its_folder_stays() {
    let project = gitops!();
    let application = project.read(ARGO_KUSTOMIZE);
    assert_eq!(project.commit().remove(ARGO_KUSTOMIZE).headings(), ["decomposer in prod, namespace agents: removed"]);
    project.commit().write(ARGO_KUSTOMIZE, &application);
    assert_eq!(project.headings(), ["decomposer in prod, namespace agents: added"]);
}

#[test]
fn an_application_that_takes_another_overlay_changes_its_agent() {
    let project = gitops!();
    let diff = project.commit().edit(ARGO_KUSTOMIZE, "decomposer/prod", "decomposer/dev").diff();
    assert!(diff.contains("LOG_LEVEL INFO to DEBUG") && !diff.contains("agent added"), "{diff}");
}

#[test]
fn a_further_cluster_is_a_change_to_the_agent() {
    let project = gitops!();
    let copy = project.read(ARGO_HELM).replace("name: prod", "name: prod-eu");
    let diff = project.commit().write("clusters/prod/researcher-eu.yaml", &copy).diff();
    assert!(diff.contains("clusters: Argo CD prod to Argo CD prod, Argo CD prod-eu\n"), "{diff}");
}

#[test]
fn what_a_broken_parent_would_have_deployed_is_not_removed() {
    let project = gitops!();
    project.write("clusters/prod/kustomization.yaml", "resources: [decomposer.yaml, researcher.yaml]\n").commit();
    project.append("clusters/prod/kustomization.yaml", "patches: [{path: missing.yaml}]\n");
    assert_eq!(project.headings(), [""; 0]);
}

#[test]
fn a_helmfile_that_cannot_be_run_is_not_compared_whichever_of_its_files_changes() {
    let (project, Some(_)) = (gitops!(), program("helmfile")) else { return };
    let helmfile = "releases:\n  - {name: researcher, namespace: agents, chart: ../charts/researcher, values: [values.yaml.gotmpl]}\n";
    project
        .remove("clusters")
        .write("deploy/helmfile.yaml", helmfile)
        .write("deploy/values.yaml.gotmpl", "replicas: 2\n");
    project
        .write("deploy/count.txt", "2")
        .commit()
        .write("deploy/values.yaml.gotmpl", "replicas: {{ readFile \"count.txt\" }}\n");
    assert!(project.review()[0].starts_with("Not compared") && project.headings().is_empty(), "{}", project.diff());
    project.commit().write("deploy/count.txt", "3");
    assert!(project.review()[0].starts_with("Not compared"), "{}", project.diff());
    assert_eq!(project.run("check --since HEAD").code, 1);
}

#[test]
fn a_variable_from_a_secret_is_not_compared() {
    let project = gitops!();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: tags, namespace: flux-system}\nstringData: {TAG: one}\n";
    project
        .write("clusters/dev/tags.yaml", secret)
        .append(FLUX_KUSTOMIZATION, "    substituteFrom: [{kind: Secret, name: tags}]\n");
    project.edit(BASE, "serviceAccountName:", "priorityClassName: ${TAG}\n      serviceAccountName:");
    project.commit().edit("clusters/dev/tags.yaml", "one", "two");
    assert!(project.review()[0].starts_with("Not compared decomposer/dev (Kustomization decomposer): it takes values"));
}

#[test]
fn a_value_that_a_chart_puts_into_a_secret_is_withheld_in_the_application() {
    let project = gitops!();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: own}\nstringData: {url: 'postgres://a:{{ .Values.db }}@b/c'}\n";
    project.write("charts/researcher/templates/secret.yaml", secret).append(VALUES, "db: none\n");
    let values = "    helm:\n      valuesObject: {db: oldword, secretEnv: {A: oldother}, replicas: 7}\n";
    project.edit(ARGO_HELM, "    helm:\n", values).commit();
    project.write(ARGO_HELM, &project.read(ARGO_HELM).replace("old", "new").replace(": 7", ": 8"));
    let json = project.diff_json().to_string();
    assert!(["oldword", "newword", "oldother", "newother"].iter().all(|value| !json.contains(value)), "{json}");
    assert!(project.diff().contains("valuesObject.replicas 7 to 8") && json.contains("valuesObject.db"));
}

#[test]
fn flux_can_be_told_to_replace_what_is_immutable() {
    let project = gitops!();
    project.append(FLUX_KUSTOMIZATION, "  force: true\n").commit();
    project.edit(BASE, "    matchLabels:\n", "    matchLabels:\n      azure.workload.identity/use: 'true'\n");
    assert!(project.review()[0].starts_with("The apply will fail on an immutable field for decomposer in prod:"));
}

#[test]
fn a_new_hash_is_enough_to_make_the_apply_of_a_job_fail() {
    let project = gitops!();
    let workload = project.read(BASE).replace("apps/v1", "batch/v1").replace("kind: Deployment", "kind: Job");
    project
        .remove("clusters/prod")
        .remove("decomposer/prod")
        .write(BASE, &workload)
        .commit()
        .append("decomposer/base/config.env", "A=b\n");
    assert!(
        project.review()[0]
            .starts_with("The apply will fail on an immutable field for decomposer in dev: Job pod template")
    );
}
