//! What a fix or an import would do, shown before it is done.

use std::rc::Rc;

use yew::prelude::*;

use super::check::use_job;
use super::use_env;
use super::widgets::{Dialog, button, count, empty, list};
use crate::diff::Line;
use crate::draft::Page;
use crate::form::fields::NAME;
use crate::jobs::{Candidate, Change, Job, Proposal, Task};

#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    pub job: Job,
    /// `None` closes the dialog.
    pub onchange: Callback<Option<Job>>,
}

#[component]
pub fn Review(props: &Props) -> Html {
    if props.job.task == Task::Import { html!(<Import ..props.clone() />) } else { html!(<Fix ..props.clone() />) }
}

fn pending(failure: Option<&String>) -> Html {
    failure.map_or(html!(<p>{"Working…"}</p>), |reason| html!(<p class="callout error">{reason}</p>))
}

#[component]
fn Fix(Props { job, onchange }: &Props) -> Html {
    let (env, answer) = (use_env(), use_job::<Proposal>(Some(job.clone())));
    let result = answer.as_ref().filter(|answer| answer.0 == *job).map(|answer| answer.1.as_ref());
    let (body, actions) = match result {
        Some(Ok(proposal)) => {
            let files: Rc<[_]> = proposal.changes.iter().map(|change| change.file.clone()).collect();
            let (fixed, close) = (count(proposal.applied, "finding"), onchange.clone());
            let label = format!("Fix {fixed}");
            let apply = Callback::from(move |_| {
                let (files, text) = (files.clone(), format!("Fixed {fixed}."));
                close.emit(None);
                env.change(move |state| {
                    for file in &mut state.replace(text).files {
                        if let Some(new) = files.iter().find(|new| new.name == file.name) {
                            file.text = new.text.clone();
                        }
                    }
                });
            });
            let body = html! {
                <>
                    if proposal.changes.is_empty() { {empty("Nothing would change", "No fix of this kind can be made.")} }
                    {for proposal.changes.iter().map(diff)}{list(&proposal.withheld)}
                </>
            };
            (body, if proposal.changes.is_empty() { html!() } else { button("primary", &label, apply) })
        }
        other => (pending(other.and_then(Result::err)), html!()),
    };
    let toggle = |allow_unsafe: bool| {
        let job = Job { task: Task::Fix { only: None, allow_unsafe: !allow_unsafe }, ..job.clone() };
        html! {
            <label class="tick">
                <input type="checkbox" checked={allow_unsafe} onchange={onchange.reform(move |_| Some(job.clone()))} />
                {"Include unsafe fixes, which choose for you or change behaviour"}
            </label>
        }
    };
    html! {
        <Dialog title="Review the fix" onclose={onchange.reform(|()| None)} {actions}>
            if let Task::Fix { only: None, allow_unsafe } = job.task { {toggle(allow_unsafe)} }
            {body}
        </Dialog>
    }
}

fn diff(change: &Change) -> Html {
    let line = |line: &Line| {
        let tag = match line.sign {
            '+' => "ins",
            '-' => "del",
            _ => "span",
        };
        html!(<@{tag} class="code-line" data-line={line.number.to_string()}>{format!("{} {}\n", line.sign, line.text)}</@>)
    };
    html! {
        <section class="file diff">
            <header><h3>{&change.file.name}</h3></header>
            {for change.hunks.iter().map(|hunk| html!(<pre class="code">{for hunk.iter().map(line)}</pre>))}
        </section>
    }
}

#[component]
fn Import(Props { job, onchange }: &Props) -> Html {
    let (env, answer) = (use_env(), use_job::<Vec<Candidate>>(Some(job.clone())));
    let candidate = |candidate: &Candidate| {
        let (form, name) = (candidate.form.clone(), candidate.form.get(NAME));
        let open = env.on(move |state, _| {
            let draft = state.replace("The form now holds this agent. The files are still in Check.");
            (draft.form, draft.page) = (form.clone(), Page::Create);
        });
        html! {
            <section class="candidate">
                <div class="line"><h3>{name}</h3>{button("primary small", &format!("Open {name}"), open)}</div>
                if candidate.left_out.is_empty() {
                    <p>{"Nothing would be left behind."}</p>
                } else {
                    <p>{"The form cannot hold these, so they would be left behind:"}</p>{list(&candidate.left_out)}
                }
                if !candidate.to_fill_in.is_empty() { <p>{"To fill in:"}</p>{list(&candidate.to_fill_in)} }
            </section>
        }
    };
    html! {
        <Dialog title="Open in form" onclose={onchange.reform(|()| None)}>
            {match answer.as_ref().map(|answer| answer.1.as_ref()) {
                Some(Ok(candidates)) if candidates.is_empty() => empty("No workload here", "The form imports an agent's workload, such as its Deployment."),
                Some(Ok(candidates)) => candidates.iter().map(candidate).collect(),
                other => pending(other.and_then(Result::err)),
            }}
        </Dialog>
    }
}
