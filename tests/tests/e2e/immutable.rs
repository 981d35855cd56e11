//! `diff` says that an apply will fail on an immutable field exactly when the API server refuses it.

use std::process::Command;

use plimsoll_tests::{Cluster, plimsoll, require, run};

const POD: &str = "{metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: a, image: 'a:1'}], restartPolicy: @}}";

fn object(kind: &str) -> String {
    let (selector, pod) = ("selector: {matchLabels: {a: b}}", POD.replace('@', "Always"));
    let claim = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}";
    let (api_version, rest) = match kind {
        "Deployment" | "DaemonSet" => ("apps/v1", format!("spec: {{minReadySeconds: 1, {selector}, template: {pod}}}")),
        "StatefulSet" => {
            let claims = format!("volumeClaimTemplates: [{{metadata: {{name: a}}, spec: {claim}}}]");
            ("apps/v1", format!("spec: {{replicas: 1, serviceName: a, {selector}, template: {pod}, {claims}}}"))
        }
        "Job" => {
            ("batch/v1", format!("spec: {{parallelism: 1, completions: 1, template: {}}}", POD.replace('@', "Never")))
        }
        "CronJob" => {
            let job = format!("{{spec: {{template: {}}}}}", POD.replace('@', "Never"));
            ("batch/v1", format!("spec: {{schedule: '0 * * * *', jobTemplate: {job}}}"))
        }
        "Service" => ("v1", "spec: {type: ClusterIP, ports: [{port: 80}]}".into()),
        "ConfigMap" => ("v1", "immutable: true\ndata: {a: b}".into()),
        "Secret" => ("v1", "immutable: false\nstringData: {a: b}".into()),
        "PersistentVolumeClaim" => ("v1", format!("spec: {claim}")),
        _ => (
            "rbac.authorization.k8s.io/v1",
            "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}".into(),
        ),
    };
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: NAME, namespace: default, labels: {{e: f}}}}\n{rest}\n"
    )
}

const EDITS: [[&str; 3]; 23] = [
    ["Deployment", "matchLabels: {a: b}", "matchLabels: {c: d}"],
    ["Deployment", "a:1", "a:2"],
    ["DaemonSet", "matchLabels: {a: b}", "matchLabels: {a: b, c: d}"],
    ["DaemonSet", "minReadySeconds: 1", "minReadySeconds: 2"],
    ["StatefulSet", "serviceName: a", "serviceName: b"],
    ["StatefulSet", "2Gi", "3Gi"],
    ["StatefulSet", "2Gi", "2048Mi"],
    ["StatefulSet", "replicas: 1", "replicas: 2, minReadySeconds: 5"],
    ["StatefulSet", "replicas: 1", "replicas: 1, podManagementPolicy: Parallel"],
    ["StatefulSet", "replicas: 1", "replicas: 1, podManagementPolicy: OrderedReady"],
    ["Job", "a:1", "a:2"],
    ["Job", "completions: 1", "completions: 2"],
    ["Job", "parallelism: 1", "parallelism: 2"],
    ["CronJob", "a:1", "a:2"],
    ["Service", "type: ClusterIP", "clusterIP: None"],
    ["Service", "port: 80", "port: 81"],
    ["ConfigMap", "{a: b}", "{a: c}"],
    ["ConfigMap", "{e: f}", "{e: g}"],
    ["Secret", "{a: b}", "{a: c}"],
    ["Secret", "immutable: false", "type: example.com/other"],
    ["PersistentVolumeClaim", "ReadWriteOnce", "ReadWriteMany"],
    ["PersistentVolumeClaim", "2Gi", "1Gi"],
    ["RoleBinding", "name: a}", "name: b}"],
];

#[test]
fn diff_foretells_what_the_api_server_refuses() {
    require!();
    let (cluster, folder) = (Cluster::start(), tempfile::tempdir().unwrap());
    let name = |position: usize| format!("edit-{position}-a");
    let write = |is_edited: bool| {
        let objects = EDITS.iter().enumerate().map(|(position, [kind, old, new])| {
            let text = object(kind).replace("NAME", &name(position));
            assert!(text.contains(old));
            if is_edited { text.replace(old, new) } else { text }
        });
        let text = objects.collect::<Vec<_>>().join("---\n");
        std::fs::write(folder.path().join("all.yaml"), &text).unwrap();
        cluster.apply(&text)
    };
    assert_eq!(write(false).stdout.matches(" created").count(), EDITS.len());
    for line in ["init --quiet", "add --all", "-c user.name=a -c user.email=a@example.com commit --quiet --message=a"] {
        assert!(Command::new("git").args(line.split(' ')).current_dir(&folder).status().unwrap().success());
    }
    let applied = write(true).stdout;
    let refused: Vec<_> = (0..EDITS.len()).map(name).filter(|name| !applied.contains(name)).collect();

    let diff = run(plimsoll().args(["diff", "HEAD"]).current_dir(&folder), "").stdout;
    let warnings: String = diff.lines().filter(|line| line.contains("The apply will fail")).collect();
    assert_eq!(
        (0..EDITS.len()).map(name).filter(|name| warnings.contains(name)).collect::<Vec<_>>(),
        refused,
        "{diff}"
    );
    assert_eq!(refused.len(), 13);
}
