//! What a shell without a disk is told: the verdict on a repository, what kubectl would send, and what an import leaves.

use plimsoll_core::manifests::submissions;
use plimsoll_core::pages::concern_of;
use plimsoll_core::rules::Concern;
use plimsoll_core::store::selection::files_to_open;
use plimsoll_core::{TargetStatus, import};

use super::*;

#[test]
fn a_target_is_listed_as_not_built_under_its_own_profile() {
    let patched = "resources: [../base]\npatches: [{path: patch.yaml}]\n";
    let sources = tree(&[
        ("repo/plimsoll.yaml", "rules: {not-checked: error}"),
        ("repo/base/kustomization.yaml", "resources: [all.yaml]\n"),
        ("repo/base/all.yaml", &sample(&[])),
        ("repo/prod/kustomization.yaml", patched),
        ("repo/prod/patch.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: decomposer}}"),
    ]);
    let report = report_on_opened(sources);
    let targets: Vec<_> = report.targets.iter().map(|target| (&*target.path, target.status)).collect();
    assert_eq!(targets, [("prod", TargetStatus::NotBuilt)]);
    let found: Vec<_> =
        report.findings.iter().map(|found| (found.rule, found.severity, &*found.location.file)).collect();
    assert_eq!(found, [("not-checked", Severity::Error, "repo/prod/kustomization.yaml")]);
}

#[test]
fn a_repository_finds_nothing_in_the_other_files_that_are_open() {
    let whole = sample(&[]);
    let (_, without_config) = whole.split_once("\n---\n").unwrap();
    let findings_beside = |others: Vec<Source>| {
        let sources = [tree(&[("repo/k8s/all.yaml", without_config)]), others].concat();
        let report = report_on_opened(sources);
        let mut own: Vec<_> =
            report.findings.into_iter().filter(|found| found.location.file.starts_with("repo/")).collect();
        // Those are positions among the agents of all that is open.
        own.iter_mut().for_each(|found| found.agents.clear());
        own
    };
    let alone = findings_beside(Vec::new());
    assert!(alone.iter().any(|found| found.severity == Severity::Error));
    assert_eq!(findings_beside(tree(&[("other/k8s/all.yaml", &whole)])), alone);
    assert_eq!(findings_beside(vec![Source::loose("pasted.yaml", &whole)]), alone);
    assert_ne!(findings_beside(tree(&[("repo/k8s/more.yaml", &whole)])), alone);
}

#[test]
fn a_file_of_variables_is_opened_only_for_a_target() {
    let names = ["r/.env", "r/a.yml", "r/notes.txt", "r/o/kustomization.yaml", "r/o/dev/.env", "r/o/logo.png"]
        .map(String::from);
    assert_eq!(files_to_open(&names), ["r/a.yml", "r/o/kustomization.yaml", "r/o/dev/.env"]);
}

#[test]
fn what_kubectl_or_the_api_server_refuses_never_reaches_the_policy() {
    let lenient = Profile::parse("rules: {schema: 'off', syntax: 'off'}").unwrap();
    let submit = |edit| {
        submissions(&opened(vec![Source::new("a.yaml", sample(&[edit]))], &lenient, CheckOptions::default()))
            .remove(0)
            .1
    };

    let misindented = submit(("  selector:", "   selector:"));
    assert_eq!(misindented.manifests.iter().map(|sent| &sent.object["kind"]).collect::<Vec<_>>(), ["ConfigMap"]);
    assert_eq!((misindented.unreadable.len(), misindented.invalid.len()), (1, 0));

    let unquoted = submit(("PORT: \"8000\"", "PORT: 8000"));
    assert_eq!((unquoted.manifests.len(), &*unquoted.invalid[0].1), (2, "ConfigMap \"decomposer-config\""));
    assert!(unquoted.invalid[0].2[0].starts_with("data.PORT: "));

    // kubectl keeps the last of two equal keys.
    assert_eq!(submit(("PORT: \"8000\"", "PORT: \"1\"\n  PORT: \"8000\"")).manifests.len(), 3);
}

#[test]
fn an_import_names_the_objects_beside_the_agent() {
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: door}}";
    let sources = tree(&[("a/all.yaml", &sample(&[])), ("a/ingress.yaml", ingress), ("b/ingress.yaml", ingress)]);
    let imported = import(&sources, &Profile::default(), &CheckOptions::default()).remove(0);
    let beside: Vec<_> = imported.beside.iter().map(|(object, at)| (&*object.kind, &*at.file)).collect();
    assert_eq!((beside, imported.left_out.len()), (vec![("Ingress", "a/ingress.yaml")], 0));
}

#[test]
fn a_rule_on_any_object_concerns_the_one_that_breaks_it() {
    let concerns = ["ConfigMap", "Service", "Deployment"].map(|kind| concern_of("schema", kind));
    assert_eq!(concerns, [Concern::Config, Concern::Service, Concern::Workload]);
    assert_eq!(concern_of("self-url", "ConfigMap"), Concern::Registration);
}
