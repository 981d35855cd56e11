use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    id: "namespace",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Object(check)],
    page: Page::new(
        Prose {
            summary: "The object's namespace is known.",
            if_ignored: "The object lands in whichever namespace kubectl's context points to.",
            remedy: "Set `metadata.namespace` or the kustomization's `namespace`, or pass `--namespace`.",
            details: "Until then, plimsoll assumes the profile's `namespace`.",
        },
        Example::new("  name: decomposer-config\n  namespace: agents\n", "  name: decomposer-config\n"),
    ),
};

fn check<'t>(object: &Object<'t>, _: &Profile, diagnostics: &mut Diagnostics<'t>) {
    if object.namespace_assumed {
        diagnostics.add(
            object.root.at("metadata.namespace"),
            format!("no namespace is given, so {} is assumed", show(object.namespace)),
            "set metadata.namespace or pass --namespace, or it lands wherever kubectl's context points",
        );
    }
}
