use super::prelude::*;
use crate::k8s::image;
use crate::syntax::variables;

pub(super) static RULE: Rule = Rule {
    id: "image-reference",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "Every image is a valid reference.",
            if_ignored: "Kubernetes accepts the manifest, then the pod stops at `InvalidImageName`.",
            remedy: "Use a lower-case path, a whole digest, and only letters, digits, `_`, `.` and `-` in the tag. Quote \
                numeric tags in Helm values, or `20260114` becomes `2.0260114e+07`.",
            details: "In files, images with a CI variable or `ko://` are skipped. Other placeholders, such as `$TAG`, are \
                only warnings.",
        },
        Example::new(
            "          image: registry.invalid/decomposer:latest\n",
            "          image: registry.invalid/decomposer:2.0260114e+07\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let is_filled_in_later = |image: &str| {
        cfg!(feature = "files")
            && agent.object.may_await_pipeline
            && (variables::is_unknown(image) || image.starts_with("ko://"))
    };
    for field in agent.containers().map(|container| container.get("image")) {
        let text = field.text();
        if text.is_empty() || image::is_reference(text) || is_filled_in_later(text) {
            continue;
        }
        let may_be_placeholder = cfg!(feature = "files") && agent.object.may_await_pipeline && has_placeholder(text);
        let help = if may_be_placeholder {
            "if a pipeline fills it in, write the variable as `${NAME}` or give it with `--var`; the pod cannot start like this"
        } else if text.contains("e+") {
            "put the tag in quotes where it is set, since it was read as a number; the pod cannot start like this"
        } else {
            "write it as `registry.example/team/agent:1.2.0`, with a lower-case path, or the pod cannot start"
        };
        let message = format!("the image {}, which is no valid reference", state(field));
        diagnostics.add(field, message, help).at_most(if may_be_placeholder { Warning } else { Error });
    }
}

/// As in `$TAG`, `#{Tag}`, `<REPOSITORY>` or `PROJECT_ID`.
fn has_placeholder(image: &str) -> bool {
    let is_in_capitals = |word: &str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    image.contains(['$', '{', '<', '%', '['])
        || image::split_tag(image).0.split(['/', '_', '-', '.', '@']).any(is_in_capitals)
}
