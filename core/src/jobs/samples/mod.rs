//! The rules' pages and the sample agents are written for the standard's defaults. This fits them to one platform.

mod own_rules;
mod renaming;

use serde_json::Value;

pub use self::own_rules::is_stand_in;
pub use self::renaming::Renaming;
use crate::engine::{profile, severity_under};
use crate::render::{RenderOptions, render};
use crate::rules::{Example, Rule};
use crate::session::check;
use crate::spec::{AgentSpec, Profile, to_yaml};
use crate::store::Source;
use crate::store::selection::PROFILE_FILE;
use crate::syntax::{Invalid, read_document};
use crate::templates::NoHelm;
use crate::unit::CheckOptions;

const SAMPLE: &str = "decomposer";

/// Gives a sample agent of this name only secrets and a model that the platform has, and what its own rules ask for.
pub fn fit_sample(name: &str, spec: &mut AgentSpec, profile: &Profile) {
    if !profile.secret_keys.is_empty() {
        spec.secrets.retain(|_, key| profile.secret_keys.contains(key));
    }
    if let (Some(model), Some(allowed)) = (&mut spec.model_name, profile.allowed_models.first())
        && !profile.allowed_models.contains(model)
    {
        model.clone_from(allowed);
    }
    own_rules::satisfy(name, spec, profile);
}

/// A rule's page, in the platform's words and with its names.
pub(crate) fn page(rule: &Rule, profile: &Profile) -> String {
    let summary = Renaming::in_general(profile).apply(rule.page.summary);
    let (note, examples) = examples(rule, profile);
    rule.markdown_with(&summary, note, examples)
}

/// What the platform's providers have to say of a rule, and its examples, each with its title. They are tried under the
/// profile, and left out unless they pass and fail as they do under the standard's defaults.
pub fn examples(rule: &Rule, profile: &Profile) -> (Option<&'static str>, Vec<(&'static str, String)>) {
    let (note, renaming) = (profile.note_on(rule.id), Renaming::new(profile));
    // An identity provider has lines of its own for one example, which no sample holds.
    let is_providers = renaming.apply(rule.page.example.passing).contains(profile.identity.row().samples.pod[0]);
    if !is_providers && outcomes(rule, profile) != outcomes(rule, &Profile::default()) {
        return (note.or(Some("The standard's example does not apply, so none is shown.")), Vec::new());
    }
    (note, rule.page.example.blocks(&|text| renaming.apply(text), &|text| renaming.both_ways().apply(text)))
}

/// Whether the rule finds something in its passing and in its failing example.
fn outcomes(rule: &Rule, platform: &Profile) -> Option<[bool; 2]> {
    let example = &rule.page.example;
    let mut profile = match example.profile {
        "" => without_own_rules(platform),
        _ => without_own_rules(&profile::parse(&extended(platform, example)?).ok()?),
    };
    // An example says what a rule is about, also where the rule is off.
    profile.rules = Default::default();
    let renaming = Renaming::new(&profile);
    let finds = |lines: String| {
        let report = check(&fitted(example, &lines, &profile)?, &profile, &CheckOptions::default());
        Some(report.findings.iter().any(|finding| finding.rule == rule.id))
    };
    Some([finds(renaming.apply(example.passing))?, finds(renaming.both_ways().apply(example.failing))?])
}

/// For a sample that cannot guess what those rules ask.
pub fn without_own_rules(profile: &Profile) -> Profile {
    let mut lenient = profile.clone();
    lenient.custom_rules = Default::default();
    lenient
}

/// The files of a rule's failing example, as near to the platform's own as still breaks the rule. If they need another
/// profile for that, it is among them, and so governs nothing else.
pub fn failing_example(rule: &Rule, platform: &Profile, options: &CheckOptions) -> Vec<Source> {
    let example = &rule.page.example;
    let shows_rule = |files: &[Source], profile: &Profile| {
        severity_under(profile, rule).is_none()
            || check(files, profile, options).findings.iter().any(|finding| finding.rule == rule.id)
    };
    let under = |profile: &Profile| {
        // No sample may be able to meet the platform's own rules. They are then among its findings.
        let (lenient, failing) =
            (without_own_rules(profile), Renaming::new(profile).both_ways().apply(example.failing));
        let mut samples = [profile, &lenient].into_iter().filter_map(|profile| fitted(example, &failing, profile));
        samples.find(|files| shows_rule(files, profile))
    };
    let with_own_profile = |mut files: Vec<Source>, text: &str| {
        files.push(Source::new(PROFILE_FILE, format!("# This example needs a profile of its own.\n{text}")));
        files
    };
    let extended = || {
        let text = extended(platform, example)?;
        Some(with_own_profile(under(&profile::parse(&text).ok()?)?, &text))
    };
    under(platform).or_else(extended).unwrap_or_else(|| {
        let files = example.files(example.failing).into_iter().map(|(name, text)| Source::new(name, text));
        with_own_profile(files.collect(), &format!("version: 1\n{}", example.profile))
    })
}

/// The platform's sample agent with one version of the example's lines in it.
fn fitted(example: &Example, lines: &str, profile: &Profile) -> Option<Vec<Source>> {
    let mut agent = Example::agent(profile);
    if let (Some(key), Some(own)) = (agent.spec.secrets.values_mut().next(), profile.secret_keys.first())
        && !profile.secret_keys.contains(key)
    {
        key.clone_from(own);
    }
    own_rules::satisfy(SAMPLE, &mut agent.spec, profile);
    let sample = render(&agent, profile, &RenderOptions::default(), &NoHelm).ok()?.files;
    let renaming = Renaming::new(profile);
    let files = example.put_in(sample, lines, &|text| renaming.apply(text));
    Some(files.into_iter().map(|(name, text)| Source::new(name, text)).collect())
}

/// The platform's profile with the keys that the example needs.
fn extended(platform: &Profile, example: &Example) -> Option<String> {
    let needed =
        read_document(&Renaming::new(platform).apply(example.profile), |root| Ok::<_, Invalid>(root.to_json()));
    let (Ok(Value::Object(needed)), Value::Object(mut keys)) = (needed, platform.changes()) else { return None };
    keys.extend(needed);
    Some(to_yaml(&keys.into()))
}
