//! What the manual says differently under a platform's profile. `js/manual.ts` puts it on the page.

use plimsoll_core::form::default_value;
use plimsoll_core::outline::outlines;
use plimsoll_core::pages::custom_pages;
use plimsoll_core::rules::RULES;
use plimsoll_core::samples::Renaming;
use plimsoll_core::{Agent, NoHelm, Profile, RenderOptions, Source, TraitValue, render};
use serde_json::{Map, json};
use wasm_bindgen::prelude::*;

use crate::api::write;
use crate::profile::parse_profile;

/// `snippets` are the pieces of code on a page.
pub fn manual(profile: &str, snippets: &[String]) -> Result<JsValue, JsError> {
    let profile = parse_profile(profile)?;
    let renaming = Renaming::new(&profile);
    let failing = renaming.both_ways();
    let level = |rule| profile.severity(rule).map_or("off".into(), |severity| severity.to_string());
    let mut tables = json!({"sizes": profile.traits.values("size").iter().map(size).collect::<Vec<_>>()});
    if let Some(rows) = probes(&profile) {
        tables["probes"] = json!(rows);
    }
    write(&json!({
        "snippets": snippets.iter().map(|text| [renaming.apply(text), failing.apply(text)]).collect::<Vec<_>>(),
        "levels": RULES.iter().map(|rule| (rule.id.into(), level(rule).into())).collect::<Map<_, _>>(),
        "tables": tables,
        "ownRules": custom_pages(&profile).iter().map(|page| json!({"id": page.id, "text": page.text})).collect::<Vec<_>>(),
    }))
}

fn size((name, meaning): &(String, TraitValue)) -> [String; 4] {
    let TraitValue { resources: least, up_to: most, .. } = meaning;
    let amounts = |resource: &str| {
        [(&least.requests, &most.requests), (&least.limits, &most.limits)]
            .map(|(least, most)| {
                [least, most].iter().filter_map(|all| Some(&*all.get(resource)?.0)).collect::<Vec<_>>().join(" to ")
            })
            .join(" / ")
    };
    let default = (name == default_value("size")).then_some("the default");
    let purpose: Vec<_> = meaning.description.as_deref().into_iter().chain(default).collect();
    [format!("`{name}`"), amounts("cpu"), amounts("memory"), purpose.join("; ")]
}

/// Those of an Agent that says nothing of them. `None` if the profile asks more of an Agent than a role.
fn probes(profile: &Profile) -> Option<[[String; 6]; 2]> {
    let files = render(&Agent::new("any", "any"), profile, &RenderOptions::default(), &NoHelm).ok()?.files;
    let sources: Vec<_> = files.iter().map(|file| Source::stream(&file.name, &file.text)).collect();
    let values = outlines(&sources, profile).pop()?.values;
    let probes = [("liveness", "The container is restarted"), ("readiness", "The pod gets no traffic")];
    Some(probes.map(|(probe, effect)| {
        let value = |key| values.get(&format!("spec.probes.{probe}.{key}")).cloned().unwrap_or_default();
        let [delay, period, timeout] =
            ["initialDelaySeconds", "periodSeconds", "timeoutSeconds"].map(|key| value(key) + " s");
        [probe.into(), effect.into(), delay, period, timeout, value("failureThreshold")]
    }))
}
