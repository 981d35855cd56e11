//! Holds every rule to its own page: the examples pass and fail, and a fix does what the page says.

use plimsoll_core::rules::{Fixable, RULES};
use plimsoll_core::{Finding, Profile, Safety, Source, check};

use crate::{fixed, with_a_clock};

#[test]
fn each_page_is_true() {
    let mut messages = String::new();
    // Only the command builds, so its tests try that page.
    for rule in RULES.iter().filter(|rule| rule.id != "build") {
        let example = &rule.page.example;
        let profile = Profile::parse(example.profile).expect("a profile");
        let own = |files: &[Source]| -> Vec<Finding> {
            check(files, &profile, &with_a_clock()).findings.into_iter().filter(|found| found.rule == rule.id).collect()
        };
        assert_eq!(check(&example.passing_files(), &profile, &with_a_clock()).findings, [], "{} passing", rule.id);
        let failing = example.failing_files();
        let [finding] = &own(&failing)[..] else { panic!("{} gives {:#?}", rule.id, own(&failing)) };
        messages +=
            &format!("{}[{}] {}\n  {}\n  {}\n", finding.severity, rule.id, finding.path, finding.message, finding.help);

        let says = |words| rule.page.explanation().contains(words);
        let on_the_page = match (says("`plimsoll fix` "), says("--unsafe`")) {
            (false, false) => Fixable::Never,
            (true, false) => Fixable::Safe,
            (false, true) => Fixable::Unsafe,
            (true, true) => Fixable::SafeOrUnsafe,
        };
        assert_eq!(on_the_page, rule.fixable, "{}: its page and its fix disagree", rule.id);
        assert_eq!(finding.fix.is_some(), rule.fixable != Fixable::Never, "{}: its example shows its fix", rule.id);
        for (allow_unsafe, mends) in [(false, finding.fix == Some(Safety::Safe)), (true, finding.fix.is_some())] {
            let once = fixed(&failing, &profile, allow_unsafe);
            assert_eq!(own(&once).is_empty(), mends, "{} with allow_unsafe = {allow_unsafe}", rule.id);
            assert_eq!(fixed(&once, &profile, allow_unsafe), once, "{} converges", rule.id);
        }
    }
    insta::assert_snapshot!(messages);
}
