//! A container is killed for using more memory than its limit.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::pod::ContainerView;
use crate::jobs::doctor::words::mentions;
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::quantity;
use crate::spec::SIZE;
use crate::syntax::Node;

/// The runtime's words for a limit in which not even the container's first process fits.
const TOO_LOW_TO_START: &[&str] = &["OOM-killed", "memory limit too low"];

pub(super) fn check<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    let was_killed = |end: &Node<'_>| {
        end.get("reason").text() == "OOMKilled" || mentions(end.get("message").text(), TOO_LOW_TO_START)
    };
    let end = container.failure().filter(was_killed)?;
    let (title, limit) = (container.title(), container.spec.at("resources.limits.memory").text());
    let diagnosis = if limit.is_empty() {
        let explanation = format!("{title} has no memory limit, and was killed when its node ran out");
        Diagnosis::new(
            CauseId::OutOfMemory,
            explanation,
            "set its `resources.requests.memory` to what it uses, and a limit",
        )
    } else {
        let larger = next_size(case, limit).filter(|_| container.name == case.agent.container.name());
        let advice = if case.agent.containers().any(|own| own.name() == container.name) {
            format!("raise its `resources.limits.memory`{}", larger.unwrap_or_default())
        } else {
            "a webhook adds this container, so raise the limit in that webhook's settings, such as the Instrumentation"
                .into()
        };
        Diagnosis::new(CauseId::OutOfMemory, format!("{title} needs more memory than its limit of {limit}"), advice)
    };
    Some(diagnosis.run(container.logs()).citing(container.cite_end(end)))
}

fn next_size(case: &AgentCase<'_>, limit: &str) -> Option<String> {
    let (present, sizes) = (quantity::parse(limit)?, case.agent.profile.traits.values(SIZE));
    let limits = sizes.iter().filter_map(|(name, size)| {
        let limit = size.resources.side("limits").get("memory")?;
        Some((limit.value().filter(|value| *value > present)?, name, &limit.0))
    });
    limits.min().map(|(_, name, limit)| format!("; the next size, `{name}`, has {limit}"))
}
