//! One chart that several agents are releases of.

use crate::gitops::{ARGO_HELM, VALUES};
use crate::{Project, gitops};

const LIMITS: &str = "  limits:\n    cpu: 500m\n    memory: 1Gi\n";

/// The chart has no limits of its own, and each agent has a file of values after one that all share.
fn releases(project: &Project, agents: [(&str, &str); 2]) {
    let application = project.read(ARGO_HELM);
    project.remove("clusters").remove("decomposer").edit(VALUES, LIMITS, "").write("common.yaml", "replicas: 2\n");
    project.remove("charts/researcher/values-prod.yaml").remove("charts/researcher/values-dev.yaml");
    for (name, values) in agents {
        let files = format!("- /common.yaml\n        - /releases/{name}.yaml");
        let text =
            application.replace("name: researcher", &format!("name: {name}")).replace("- values-prod.yaml", &files);
        project.write(&format!("apps/{name}.yaml"), &text);
        project.write(&format!("releases/{name}.yaml"), &format!("role: {name}\n{values}"));
    }
}

#[test]
fn a_value_that_other_releases_set_is_missing_from_this_ones_values() {
    let project = gitops!();
    releases(&project, [("reader", &format!("resources:\n{LIMITS}")), ("writer", "")]);
    assert_eq!(project.found(""), ["resources releases/writer.yaml: role: writer"; 2]);

    let mut expected = project.files();
    assert_eq!(project.run("fix --unsafe").code, 0);
    expected.insert("releases/writer.yaml".into(), project.read("releases/writer.yaml"));
    assert_eq!((project.files(), project.found("")), (expected, vec![]));
}

#[test]
fn a_file_that_several_releases_share_is_not_the_own_values_of_one() {
    let project = gitops!();
    releases(&project, [("reader", ""), ("writer", "")]);
    let application =
        project.read("apps/reader.yaml").replace("reader", "editor").replace("- /common.yaml\n        ", "");
    project.write("apps/editor.yaml", &application).write("releases/editor.yaml", &format!("resources:\n{LIMITS}"));
    let mut found = project.found("");
    found.dedup();
    assert_eq!(found, ["reader", "writer"].map(|name| format!("resources releases/{name}.yaml: role: {name}")));
}

#[test]
fn a_value_that_every_release_lacks_is_missing_from_the_chart() {
    let project = gitops!();
    releases(&project, [("reader", ""), ("writer", "")]);
    assert_eq!(project.found(""), vec![format!("resources {VALUES}: resources:"); 4], "two limits of two agents");
}
