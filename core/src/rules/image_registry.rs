use super::prelude::*;
use crate::k8s::image;
use crate::model::injected;
use crate::syntax::variables;

pub(crate) static RULE: Rule = Rule {
    id: "image-registry",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "Every image comes from the profile's `allowedRegistries`, if it lists any.",
            if_ignored: "Code from an untrusted source runs with the platform's credentials.",
            remedy: "Push the image to an allowed registry.",
            details: "`registry.example` does not allow `registry.example.net`. An image with no host is from `docker.io`.",
        },
        Example::new(
            "          image: registry.invalid/decomposer:latest\n",
            "          image: someone/decomposer:latest\n",
        )
        .with_profile("allowedRegistries: [registry.invalid]\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let allowed = &agent.profile.allowed_registries;
    if allowed.is_empty() {
        return;
    }
    for container in agent.containers().filter(|container| !injected::is_container(agent, *container)) {
        let field = container.get("image");
        if !field.is_empty() && !allowed.iter().any(|prefix| image::is_from(field.text(), prefix)) {
            let repository = image::repository(field.text());
            let message = format!("image {} is not from an allowed registry", show(&repository));
            let diagnostic = diagnostics.add(field, message, format!("push it to {}", one_of(allowed)));
            diagnostic.part(repository.split('/').next().unwrap_or_default());
            if cfg!(feature = "files") && is_refused_by_its_start(field.text(), allowed) {
                diagnostic.despite_variables();
            }
        }
    }
}

/// Whether the text before an image's first variable already names a registry that is not allowed.
fn is_refused_by_its_start(image: &str, allowed: &[String]) -> bool {
    let start = variables::all(image).next().map_or("", |variable| &image[..variable.range.start]);
    start.contains(['/', ':']) && !allowed.iter().any(|prefix| prefix.starts_with(start))
}

pub(super) fn check_document(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    let allowed = &agent.profile.allowed_registries;
    if !allowed.is_empty() && !allowed.iter().any(|prefix| image::is_from(&agent.image, prefix)) {
        let message = format!("{} is not from an allowed registry", show(&agent.image));
        errors.add("spec.image", message, format!("use {}", one_of(allowed)));
    }
}
