//! A list of findings, and its summary.

use std::rc::Rc;

use plimsoll_core::pages::custom_pages;
use plimsoll_core::rules;
use yew::prelude::*;

use super::widgets::{button, count, prose, show_more};
use crate::note::{Note, Notes};
use crate::profile::{InForce, Origin};
use crate::store;

pub fn badges(notes: &[Rc<Note>]) -> Html {
    let badge = |severity: &'static str| {
        let found = notes.iter().filter(|note| note.severity == severity).count();
        (found > 0).then(|| html!(<span class={classes!("badge", severity)}>{count(found, severity)}</span>))
    };
    ["error", "warning", "info"].into_iter().filter_map(badge).collect()
}

/// What may be said where nothing is wrong.
pub fn pass(in_force: &InForce) -> Html {
    match in_force.is_trusted() {
        true => html!(<span class="badge ok">{"Meets the standard"}</span>),
        false => html!(<span class="badge warning">{"Not checked against the profile"}</span>),
    }
}

pub fn are_harmless(notes: &[Rc<Note>]) -> bool {
    notes.iter().all(|note| note.severity == "info")
}

/// The manual has a page for each rule of the standard, and lists those of the site's profile.
fn page_of(rule: &str) -> String {
    if rules::find(rule).is_some() {
        return format!("docs/rules/{rule}.html");
    }
    let in_force = store::current().in_force;
    let is_listed =
        in_force.origin == Origin::Site && custom_pages(&in_force.profile).iter().any(|page| page.id == rule);
    if is_listed { format!("docs/rules/index.html#{rule}") } else { "docs/own-rules.html".into() }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notes: Notes,
    #[prop_or_default]
    pub onreveal: Option<Callback<Rc<Note>>>,
    #[prop_or_default]
    pub onfix: Option<Callback<Rc<Note>>>,
}

#[component]
pub fn NoteList(Props { notes, onreveal, onfix }: &Props) -> Html {
    let shown = use_state(|| 50);
    let item = |note: &Rc<Note>| html!(<Item note={note.clone()} onreveal={onreveal.clone()} onfix={onfix.clone()} />);
    html!(<><ul class="notes" aria-label="Findings">{for notes.iter().take(*shown).map(item)}</ul>{show_more(notes.len(), &shown)}</>)
}

#[derive(PartialEq, Properties)]
struct ItemProps {
    note: Rc<Note>,
    onreveal: Option<Callback<Rc<Note>>>,
    onfix: Option<Callback<Rc<Note>>>,
}

/// A component, so that a keystroke redraws only the findings that it changes.
#[component]
fn Item(ItemProps { note, onreveal, onfix }: &ItemProps) -> Html {
    let with_note = |callback: &Callback<Rc<Note>>| {
        let note = note.clone();
        callback.reform(move |_| Rc::new(Note::clone(&note)))
    };
    html! {
        <li class={classes!("note", &note.severity)}>
            <div class="line">
                <span class="severity">{&note.severity}</span>
                if let Some(rule) = &note.rule { <a class="rule" href={page_of(rule)} target="_blank">{rule}</a> }
                if let Some(reveal) = onreveal {
                    {button("place", &format!("{}:{}:{}", note.file, note.line, note.column), with_note(reveal))}
                }
                if let (Some(safety), Some(fix)) = (&note.fix, onfix) {
                    {button("small", if safety == "safe" { "Fix" } else { "Fix (unsafe)" }, with_note(fix))}
                }
            </div>
            <p class="message">{prose(&note.message)}</p>
            if !note.help.is_empty() { <p class="help">{prose(&note.help)}</p> }
            if !note.targets.is_empty() { <p class="help">{"In "}{note.targets.join(", ")}</p> }
        </li>
    }
}
