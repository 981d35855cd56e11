use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    id: "duplicate-object",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "No agent's object is defined twice in one file or folder.",
            if_ignored: "`kubectl apply -f` silently replaces the earlier definition with the later, in file name order.",
            remedy: "Merge the two, or rename one.",
            details: "Copies in different folders are fine.",
        },
        Example::new(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: decomposer-tuning, namespace: agents}\ndata: {TOP_P: \"0.2\"}\n",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: decomposer-config, namespace: agents}\ndata: {TOP_P: \"0.2\"}\n",
        )
        .in_new_file(),
    ),
};

pub(crate) fn report<'t>(object: &Object<'t>, other: &Object<'t>, diagnostics: &mut Diagnostics<'t>) {
    let message = format!("{} {} is defined twice", Escaped(object.kind_name), show(object.name));
    let help = "merge the two or rename one; `kubectl apply` silently keeps only the later one";
    diagnostics
        .add(object.root.at("metadata.name"), message, help)
        .given(object.name)
        .see(other.root.at("metadata.name"), "it is also defined here");
}
