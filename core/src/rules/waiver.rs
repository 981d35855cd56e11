use super::prelude::*;

/// Reported by the engine, which knows what may be waived.
pub(crate) static RULE: Rule = Rule {
    id: "waiver",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "Each entry in `plimsoll.dev/ignore` names a waivable rule and a reason.",
            if_ignored: "The waiver has no effect, so the finding that it was meant to silence remains.",
            remedy: "Annotate the object that the finding names with `rule=reason; rule=reason`.",
            details: "You can waive warnings, infos, and the rules in the profile's `waivable`. Waived findings are \
                counted, but not listed or fixed. An Agent's or Pipeline's waiver covers the objects generated from \
                it.",
        },
        Example::new(
            "  annotations:\n    plimsoll.dev/ignore: probe-threshold=restart fast while we chase a leak\n",
            "  annotations:\n    plimsoll.dev/ignore: service-account=easier this way\n",
        )
        .before("spec:\n  replicas"),
    ),
};
