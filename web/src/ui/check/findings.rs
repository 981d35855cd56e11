//! The findings, what was not checked, and the line that sums them up.

use std::rc::Rc;

use yew::prelude::*;

use super::verdict::Verdict;
use crate::note::{Note, Notes};
use crate::profile::InForce;
use crate::ui::notes::{NoteList, are_harmless, badges, pass};
use crate::ui::widgets::{copy_button, count, empty, list, on};
use crate::verdict::{Checked, Target};

const COMMAND: &str = "plimsoll check --format json > report.json";

fn unbuilt(checked: &Checked) -> Vec<&Target> {
    checked.targets.iter().filter(|target| target.status != "built").collect()
}

/// `pass` is shown only if there was an agent, all was checked, and nothing is wrong.
fn summary(checked: &Checked, pass: Html) -> Html {
    let unbuilt = unbuilt(checked).len();
    html! {
        <>
            if unbuilt > 0 {
                <span class="badge warning">{count(unbuilt, "target")}{" not checked"}</span>
            } else if are_harmless(&checked.findings) {
                if checked.agents.is_empty() { <span class="badge warning">{"No agent found"}</span> } else { {pass} }
            }
            {badges(&checked.findings)}
        </>
    }
}

pub fn status(verdict: &Verdict, in_force: &InForce) -> Html {
    match &verdict.checked {
        _ if !verdict.is_final => html!(<>{badges(&verdict.notes)}<span>{"Checking…"}</span></>),
        Ok(checked) => html!(<>{summary(checked, pass(in_force))}<span>{&*verdict.census}{" checked."}</span></>),
        Err(_) => html!(<span class="badge error">{"Not checked"}</span>),
    }
}

pub fn status_of_report(checked: &Checked, pass: Html) -> Html {
    html!(<>{summary(checked, pass)}<span>{checked.census()}{" in the report."}</span></>)
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub checked: Rc<Checked>,
    pub notes: Notes,
    /// The notes are about the present text, under the profile that is meant.
    pub is_conclusive: bool,
    /// The file that the list can be narrowed to.
    #[prop_or_default]
    pub file: Option<String>,
    pub onreveal: Callback<Rc<Note>>,
    /// `None` for a report.
    #[prop_or_default]
    pub onfix: Option<Callback<Rc<Note>>>,
}

#[component]
pub fn Findings(Props { checked, notes, is_conclusive, file, onreveal, onfix }: &Props) -> Html {
    let is_narrowed = use_state(|| false);
    let shown: Notes = match file.as_ref().filter(|_| *is_narrowed) {
        Some(file) => notes.iter().filter(|note| note.file == *file).cloned().collect(),
        None => notes.clone(),
    };
    let excused = [(checked.waived, "Waived by annotations"), (checked.baselined, "Known to the baseline")];
    let excused =
        excused.into_iter().filter(|(number, _)| *number > 0).map(|(number, how)| format!("{how}: {number}."));
    let remarks: Vec<_> = checked.remarks.iter().cloned().chain(excused).collect();
    let is_clean = *is_conclusive && notes.is_empty() && !checked.agents.is_empty() && unbuilt(checked).is_empty();
    html! {
        <>
            {targets(checked, onfix.is_some())}
            if file.is_some() && !notes.is_empty() {
                <label class="tick filter">
                    <input type="checkbox" checked={*is_narrowed} onchange={on(move |_| is_narrowed.set(!*is_narrowed))} />{"Only this file"}
                </label>
            }
            <NoteList notes={shown} onreveal={onreveal.clone()} onfix={onfix.clone()} />
            if is_clean { {empty("No findings", "Every enabled rule passes.")} }
            <div class="remarks">{list(&remarks)}</div>
        </>
    }
}

fn targets(checked: &Checked, is_in_browser: bool) -> Html {
    const LISTED: usize = 200;
    let (all, unbuilt) = (checked.targets.len(), unbuilt(checked).len());
    let line = |target: &Target| format!("`{}`: {}", target.name, target.status.replace("not-built", "not checked"));
    let mut lines: Vec<_> = checked.targets.iter().take(LISTED).map(line).collect();
    lines.extend((all > LISTED).then(|| format!("and {} more", all - LISTED)));
    let title = if is_in_browser {
        format!("{} not checked: a browser cannot run kustomize or Helm", count(unbuilt, "target"))
    } else {
        format!("{} of {} built", all - unbuilt, count(all, "target"))
    };
    html! {
        if all > 0 {
            <div class={classes!("callout", "targets", (unbuilt > 0).then_some("warning"))}>
                <details><summary>{title}</summary>{list(&lines)}</details>
                if is_in_browser {
                    <p>{"Run this in the repository, and drop the report here:"}</p>
                    <div class="command"><pre>{COMMAND}</pre>{copy_button("the command", COMMAND)}</div>
                }
            </div>
        }
    }
}
