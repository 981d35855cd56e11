//! The profile's form. Its keys and their words are those of the reference page.

use std::collections::BTreeSet;

use plimsoll_core::keys::{DocumentKey, profile_keys};
use plimsoll_core::profile_text::{set_key, set_platform, written_keys};
use plimsoll_core::starters::STARTERS;
use plimsoll_core::{Invalid, NetworkProvider, Profile, holds_credential};
use serde_json::{Value, json};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::key::{self, Key, Written, act};
use super::rules::{levels, own_rules};
use crate::profile::InForce;
use crate::store::Cause;
use crate::ui::widgets::{Adder, button, failure, on, prose, section_badge, use_unfolded};

/// Each with the top-level keys that it has, in order. A key that none has is under the last.
const SECTIONS: [(&str, &[&str]); 10] = [
    ("", &["namespace", "imageRegistry", "serviceAccount", "telemetry", "gatewayUrl"]),
    ("Identity", &["identity"]),
    (
        "Secrets",
        &["secrets", "secret", "secretProviderClass", "secretKeys", "vault", "secretMountPath", "harmlessKeys"],
    ),
    (
        "Names",
        &[
            "agentSelector",
            "names",
            "healthPath",
            "instrumentation",
            "modelNameKey",
            "modelVersionKey",
            "clusterDomain",
        ],
    ),
    ("Network", &[NETWORK, "routeParent", "gatewayPods"]),
    (SIZES, &["traits"]),
    (
        "Limits",
        &[
            "allowedRegistries",
            "allowedModels",
            "governedNamespaces",
            "exempt",
            "waivable",
            "failureThreshold",
            "cpuLimit",
        ],
    ),
    (LEVELS, &["rules"]),
    (OWN_RULES, &["customRules"]),
    ("Other keys", &[]),
];
const NETWORK: &str = "network";
const SIZES: &str = "Sizes and traits";
const LEVELS: &str = "Levels of rules";
const OWN_RULES: &str = "Rules of your own";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub in_force: InForce,
    pub problems: Invalid,
    pub oninfer: Callback<()>,
}

#[component]
pub fn ProfileForm(Props { in_force, problems, oninfer }: &Props) -> Html {
    let (table, opened) = (use_memo((), |()| profile_keys()), use_unfolded());
    // While the text is no YAML, the fields keep what they last had.
    let (keys, readable) = (use_mut_ref(|| json!({})), written_keys(&in_force.written));
    let is_readable = readable.map(|readable| keys.replace(readable)).is_some();
    let written = Written { keys: &keys.borrow(), problems };
    let section = |(index, (title, own)): (usize, (&str, &[&str]))| {
        let tops = if own.is_empty() { other_keys(&table) } else { own.to_vec() };
        let body = || {
            let fields = match title {
                LEVELS => levels(&written),
                OWN_RULES => own_rules(&written),
                _ => tops.iter().flat_map(|top| fields_of(top, &table, &written)).collect(),
            };
            html!(<div class="fields">if title == SIZES { {sizes(&written, &in_force.profile)} }{fields}</div>)
        };
        if title.is_empty() {
            return body();
        }
        let wrong: usize = tops.iter().map(|top| written.faults(top).len()).sum();
        let set = tops.iter().filter(|top| !written.at(&[top]).is_null()).count();
        html! {
            <details ontoggle={opened.listener(index)}>
                <summary>
                    {title}
                    {section_badge(wrong, set)}
                </summary>
                if opened.has(index) { {body()} }
            </details>
        }
    };
    html! {
        <>
            <div class="presets" role="group" aria-label="Platform">
                <span>{"Start from"}</span>{for STARTERS.map(starter)}{button("chip", "Infer from these files", oninfer.reform(drop))}
            </div>
            if !is_readable { {failure("The YAML has a syntax error. Fix it to use the form again.")} }
            {for SECTIONS.into_iter().enumerate().map(section)}
        </>
    }
}

fn starter((name, starter): (&'static str, &'static str)) -> Html {
    let label = if name == "local" { "A laptop".into() } else { name.to_ascii_uppercase() };
    let said = "The keys for identity, secrets and telemetry are now this platform's. Undo brings yours back.";
    button("chip", &label, on(move |_| act(Cause::Action(said), |text| set_platform(text, starter))))
}

fn other_keys(table: &[DocumentKey]) -> Vec<&str> {
    let tops = table.iter().map(|key| key.path.as_str()).filter(|path| !path.contains(['.', '[']));
    tops.filter(|top| *top != "version" && SECTIONS.iter().all(|(_, own)| !own.contains(top))).collect()
}

/// A mapping with fixed keys is a field for each of those. Any other key is one field.
fn fields_of(top: &str, table: &[DocumentKey], written: &Written<'_>) -> Vec<Html> {
    let below =
        |path: &str, key: &DocumentKey| key.path.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '[']));
    let field = |key: &DocumentKey| written.key(key, table.iter().any(|other| below(&key.path, other)));
    let Some(whole) = table.iter().find(|key| key.path == top) else { return Vec::new() };
    let mut parts: Vec<_> = table.iter().filter(|key| below(top, key) && !key.path.contains(['*', '['])).collect();
    parts.sort_by_key(|key| !key.path.ends_with(".provider"));
    if top == NETWORK {
        let is_on = !written.at(&[top]).is_null();
        let leaves = parts.into_iter().filter(|key| is_on && key.type_name != "mapping").map(field);
        return [network_switch(whole, is_on)].into_iter().chain(leaves).collect();
    }
    let is_mapping = whole.type_name == "mapping" || written.at(&[top]).is_object();
    if is_mapping && !parts.is_empty() { parts.into_iter().map(field).collect() } else { vec![field(whole)] }
}

/// `network` takes effect by being there, which no field of its own could say.
fn network_switch(key: &DocumentKey, is_on: bool) -> Html {
    let onchange = on(move |event: Event| {
        let (said, value) = match is_on {
            true => ("Took `network` out. Undo brings its keys back.", Value::Null),
            false => ("Each agent now gets a network policy.", json!({"provider": NetworkProvider::default()})),
        };
        // The box follows the text, also where that refuses the change.
        event.target_unchecked_into::<HtmlInputElement>().set_checked(is_on);
        act(Cause::Action(said), |text| set_key(text, &[NETWORK], &value));
    });
    html! {
        <div class="field">
            <label class="tick">
                <input type="checkbox" checked={is_on} aria-describedby="key:network:about" {onchange} />{"Limit what agents can reach"}
            </label>
            <div id="key:network:about" class="about"><p class="why">{prose(&key.description)}</p></div>
        </div>
    }
}

fn sizes(written: &Written<'_>, profile: &Profile) -> Html {
    let known = profile.traits.values("size");
    let declared = written.at(&["traits", "size"]).as_object().into_iter().flat_map(|sizes| sizes.keys());
    let mut seen = BTreeSet::new();
    let names =
        known.iter().map(|(name, _)| name).chain(declared).filter(|name| seen.insert(*name) && !holds_credential(name));
    let size = |name: &String| {
        let meaning = known
            .iter()
            .find(|(other, _)| other == name)
            .map(|(_, meaning)| json!(meaning.resources))
            .unwrap_or_default();
        let amount = |(resource, side, words): (&str, &str, &str)| {
            let field =
                written.field(&["traits", "size", name, "resources", side, resource], &format!("{name}: {words}"));
            html!(<Key ..key::Props { default: meaning[side][resource].clone(), is_half: true, ..field } />)
        };
        let amounts = [
            ("cpu", "requests", "CPU request"),
            ("cpu", "limits", "CPU limit"),
            ("memory", "requests", "memory request"),
            ("memory", "limits", "memory limit"),
        ];
        amounts.map(amount).into_iter().collect::<Html>()
    };
    let start = known.last().map(|(_, meaning)| json!({"resources": meaning.resources})).unwrap_or_default();
    let taken: Vec<_> = known.iter().map(|(name, _)| name.clone()).collect();
    let onadd = on(move |name: String| {
        if !taken.contains(&name) {
            act(Cause::Action(&format!("Added the size `{name}`.")), |text| {
                set_key(text, &["traits", "size", &name], &start)
            });
        }
    });
    html!(<>{for names.map(size)}<div class="field"><Adder what="size" placeholder="huge" {onadd} /></div></>)
}
