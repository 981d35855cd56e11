//! Which of the draft's agents would fail under the profile as it now stands.

use std::collections::BTreeSet;

use plimsoll_core::Profile;
use yew::prelude::*;

use crate::draft::Draft;
use crate::files::{File, Files};
use crate::form::Form;
use crate::jobs::{Job, Task};
use crate::profile::InForce;
use crate::ui::widgets::{count, failure, prose, show_more};
use crate::ui::worker::use_job;
use crate::verdict::{Checked, Row};

/// Milliseconds without a keystroke.
const PATIENCE: u32 = 100;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub draft: Draft,
    pub in_force: InForce,
}

/// Those of Check, and the form and the pipeline if the user has touched them.
fn files_of(draft: &Draft, in_force: &InForce) -> Files {
    let mut files = draft.files.clone();
    let form = draft.form.as_ref().map(|form| form.to_file("the form.yaml", &in_force.profile));
    let pipeline = draft.pipeline.as_ref().map(|text| File::new("the pipeline.yaml", text));
    files.add(&form.into_iter().chain(pipeline).collect::<Vec<_>>());
    files
}

#[component]
pub fn Trial(Props { draft, in_force }: &Props) -> Html {
    let (files, shown) = (files_of(draft, in_force), use_state(|| 20));
    let job = (!files.is_empty()).then(|| Job { files, profile: in_force.text(), task: Task::Try });
    let answer = use_job::<Checked>(job.clone(), PATIENCE);
    let is_current = job.is_none() || answer.as_ref().map(|answer| &answer.job) == job.as_ref();
    let body = match answer.as_ref().map(|answer| &answer.result) {
        _ if job.is_none() => {
            html!(<p class="status">{"Open a repository under Check to see which of its agents would fail."}</p>)
        }
        None => html!(<p class="status">{"Checking…"}</p>),
        Some(Err(reason)) => failure(&format!("The agents could not be checked: {reason}")),
        Some(Ok(checked)) => outcome(checked, &shown),
    };
    let newcomer = use_memo(in_force.clone(), |in_force| obstacle_for_a_new_agent(&in_force.profile));
    html! {
        <section aria-label="Open agents" class={classes!((!is_current).then_some("stale"))} aria-busy={(!is_current).to_string()}>
            if let Some(obstacle) = &*newcomer { <p class="callout warning">{prose(obstacle)}</p> }
            {body}
        </section>
    }
}

/// What the first form would be refused for.
fn obstacle_for_a_new_agent(profile: &Profile) -> Option<String> {
    let form = Form::sample(profile);
    let fault = form.output("", profile).err()?.into_iter().next()?;
    Some(format!("A new agent would start with an error. {}: {}", form.subject(&fault), fault.message))
}

fn outcome(checked: &Checked, shown: &UseStateHandle<usize>) -> Html {
    let errors = |row: &Row| row.notes.iter().filter(|note| note.severity == "error").cloned().collect::<Vec<_>>();
    let rows = checked.rows();
    let failing: Vec<_> = rows.iter().filter(|row| !errors(row).is_empty()).collect();
    let line = |row: &&Row| {
        let errors = errors(row);
        let rules: BTreeSet<_> = errors.iter().filter_map(|note| Some(format!("`{}`", note.rule.as_ref()?))).collect();
        html! {
            <li class="note error">
                <p class="message"><b>{&row.agent.name}</b><span class="help">{format!(" in {}: ", row.place())}</span>{prose(&Vec::from_iter(rules).join(", "))}</p>
                <p class="help">{prose(&errors[0].message)}</p>
            </li>
        }
    };
    let unchecked = checked.unowned().len();
    html! {
        <>
            <p class="status">
                if !failing.is_empty() {
                    <span class="badge error">{format!("{} would fail", failing.len())}</span>
                } else if !rows.is_empty() {
                    <span class={classes!("badge", (unchecked == 0).then_some("ok"))}>{"None would fail"}</span>
                }
                <span>{checked.census()}{" checked under this profile."}</span>
                if rows.is_empty() { <span>{"It recognizes no open workload as an agent. Try “Infer from these files”."}</span> }
                if unchecked > 0 { <span class="badge warning">{count(unchecked, "finding")}{" outside any agent"}</span> }
            </p>
            <ul class="notes">{for failing.iter().take(**shown).map(line)}</ul>{show_more(failing.len(), shown)}
        </>
    }
}
