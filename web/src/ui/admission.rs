//! Admission: what kubectl would print, with the real policy module behind it.

use std::cell::Cell;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::notes::pass;
use super::widgets::{count, empty, failure, prose};
use crate::admission::{ApplyError, Cluster, Tone, Transcript, apply};
use crate::files::Files;
use crate::jobs::{Job, Task};
use crate::profile::InForce;

/// Milliseconds without a keystroke.
const PATIENCE: u32 = 150;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub files: Files,
    pub in_force: InForce,
}

#[component]
pub fn Admission(props: &Props) -> Html {
    let is_first = use_state(|| false);
    let outcome = use_state(|| None::<Result<Transcript, ApplyError>>);
    let job = Job { files: props.files.clone(), profile: props.in_force.text(), task: Task::Apply };
    let setter = outcome.setter();
    use_effect_with((job, *is_first), move |(job, is_first)| {
        let (job, is_first, is_wanted) = (job.clone(), *is_first, Rc::new(Cell::new(true)));
        let still = is_wanted.clone();
        setter.set(None);
        let run = async move {
            let result = match job.run::<Vec<Cluster>>().await {
                Ok(_) if !still.get() => return,
                Ok(clusters) => apply(&clusters.unwrap_or_default(), is_first, &still).await,
                Err(error) => Err(error.into()),
            };
            if still.get() {
                setter.set(Some(result));
            }
        };
        let timer = Timeout::new(PATIENCE, || spawn_local(run));
        move || {
            is_wanted.set(false);
            drop(timer);
        }
    });
    let checked = *is_first;
    html! {
        <div class="padded">
            <p>{prose("These answers come from `plimsoll-policy.wasm`, the module that Kubewarden runs in the cluster. \
                       Before that, plimsoll's schema stands in for the API server, whose own words will differ.")}</p>
            <label class="tick">
                <input type="checkbox" {checked} onchange={move |_| is_first.set(!checked)} />
                {"First apply: each object finds only those that came before it"}
            </label>
            {match &*outcome {
                None => html!(<p>{"Applying…"}</p>),
                Some(Err(reason)) => failure(&format!("The policy could not be run: {reason}")),
                Some(Ok(transcript)) if transcript.lines.is_empty() => empty("Nothing to apply", "These files hold no plain manifest."),
                Some(Ok(transcript)) => terminal(transcript, &props.in_force),
            }}
        </div>
    }
}

fn terminal(transcript: &Transcript, in_force: &InForce) -> Html {
    let line = |(tone, text): &(Tone, String)| {
        let class = match tone {
            Tone::Plain => "plain",
            Tone::Warning => "warning",
            Tone::Error => "error",
        };
        html!(<span {class}>{text}{"\n"}</span>)
    };
    let unwatched = |namespace| {
        let text = format!(
            "A cluster asks the policy about `{namespace}` only once the profile's `governedNamespaces` lists it."
        );
        html!(<p class="callout info">{prose(&text)}</p>)
    };
    let is_whole = transcript.denied + transcript.refused + transcript.left_out.len() == 0 && in_force.is_trusted();
    let left_out = transcript.left_out.first().map(|first| {
        let files = count(transcript.left_out.len(), "file");
        format!("Not sent: {files} with no plain manifest, such as `{first}`. What kustomize, Helm or `plimsoll render` makes of those may fare otherwise.")
    });
    html! {
        <>
            <pre class="terminal"><span class="prompt">{"$ kubectl apply --recursive -f .\n"}</span>{for transcript.lines.iter().map(line)}</pre>
            <p class="line">
                <span class={classes!("badge", is_whole.then_some("ok"))}>{format!("{} admitted", transcript.admitted)}</span>
                if !in_force.is_trusted() { {pass(in_force)} }
                if transcript.denied > 0 { <span class="badge error">{format!("{} denied", transcript.denied)}</span> }
                if transcript.refused > 0 { <span class="badge error">{format!("{} refused before admission", transcript.refused)}</span> }
            </p>
            if let Some(text) = left_out { <p class="callout warning">{prose(&text)}</p> }
            {for transcript.unwatched.iter().map(unwatched)}
        </>
    }
}
