use super::prelude::*;
use crate::k8s::image;
use crate::model::injected;

pub(crate) static RULE: Rule = Rule {
    id: "image-pull-policy",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "An untagged or `latest` image is always pulled.",
            if_ignored: "Each node keeps the build that it pulled first, so replicas run different code.",
            remedy: "Pin the image, or leave `imagePullPolicy` out. `plimsoll fix --unsafe` sets it to `Always`.",
            details: "",
        },
        Example::new("          imagePullPolicy: Always\n", "          imagePullPolicy: IfNotPresent\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for container in agent.containers().filter(|container| !injected::is_container(agent, *container)) {
        let (image, policy) = (container.get("image").text(), container.get("imagePullPolicy"));
        if !image.is_empty() && image::floats(image) && matches!(policy.text(), "IfNotPresent" | "Never") {
            let message = format!("the image's tag is or defaults to `latest`, but imagePullPolicy {}", state(policy));
            diagnostics
                .add(policy, message, "use `Always` or pin the image, or nodes keep running old builds")
                .given(if image.ends_with(":latest") { "" } else { image })
                .fix(Unsafe, || [Edit::set(policy, "Always")]);
        }
    }
}
