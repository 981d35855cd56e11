//! Check: the user's files in an editor, and their findings.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::admission::Admission;
use super::diagram::Diagram;
use super::editor::Editor;
use super::files::{Pick, drop_pane, picker, strip, take_manifests};
use super::notes::{Notes, summary};
use super::review::Review;
use super::use_env;
use super::widgets::{button, count, empty, list, switch};
use crate::draft::{Draft, File};
use crate::host;
use crate::jobs::{Checked, Job, Note, Task};

pub type Answer<T> = Option<Rc<(Job, Result<T, String>)>>;

/// The latest answer from the worker, with the job that it answers.
#[hook]
pub fn use_job<T: DeserializeOwned + 'static>(job: Option<Job>) -> Answer<T> {
    let answer = use_state(|| None);
    let setter = answer.setter();
    use_effect_with(job, move |job| {
        let Some(job) = job.clone() else { return };
        spawn_local(async move {
            if let Some(result) = job.run().await.transpose() {
                setter.set(Some(Rc::new((job, result))));
            }
        });
    });
    (*answer).clone()
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub files: Vec<File>,
    pub current: usize,
}

#[component]
pub fn Check(&Props { ref files, current }: &Props) -> Html {
    let (env, view) = (use_env(), use_state(|| "Findings"));
    let (reveal, review) = (use_state(|| None::<Rc<Note>>), use_state(|| None::<Job>));
    let task = Task::Check { with_outlines: *view == "Diagram" };
    let job = Job { files: files.clone(), profile: env.profile_text.clone(), task };
    let small = job.check_if_small(&env.profile).map(|checked| Rc::new((job.clone(), Ok(checked))));
    let large = use_job::<Checked>(small.is_none().then(|| job.clone()));
    // The last answer stays in view until the worker has one for this text.
    let last = use_mut_ref(|| None);
    let fresh = small.or(large).filter(|answer| answer.0 == job);
    let is_fresh = fresh.is_some();
    let answer: Answer<Checked> = fresh.or(last.take());
    last.replace(answer.clone());
    let nothing = Checked::default();
    let checked = answer.as_ref().and_then(|answer| answer.1.as_ref().ok()).unwrap_or(&nothing);
    let file = &files[current];

    // A finding's position means something only for the text that it was found in.
    let ask = Callback::from({
        let review = review.clone();
        move |task| review.set(is_fresh.then(|| Job { task, ..job.clone() }))
    });
    let onreveal = Callback::from({
        let (env, reveal) = (env.clone(), reveal.clone());
        move |note: Note| {
            let name = note.file.clone();
            env.change(move |state| {
                state.file = state.draft.files.iter().position(|file| file.name == name).unwrap_or(0);
            });
            reveal.set(Some(note.into()));
        }
    });
    let onchange = env.on(move |state, text| {
        if let Some(file) = state.edit().files.get_mut(current) {
            file.text = text;
        }
    });
    let sample = env.on(|state, _| {
        let files = Draft::of_example("self-url").map(|example| example.files).unwrap_or_default();
        state.file = state.edit().add_files(&files);
    });
    let File { name, text, .. } = file.clone();
    let source = html! {
        <>
            <div class="bar">
                {picker(&env, "Open files", Pick::Many, take_manifests)}{picker(&env, "Open folder", Pick::Folder, take_manifests)}
                <div class="actions">
                    {super::widgets::copy_button(&env, &file.name, file.text.clone())}
                    {button("quiet", "Download", Callback::from(move |_| host::download_text(&name, &text)))}
                </div>
            </div>
            {strip(&env, files, current)}
            <Editor name={file.name.clone()} text={file.text.clone()} notes={is_fresh.then(|| checked.notes.clone())}
                reveal={(*reveal).clone()} {onchange} />
        </>
    };
    let is_blank = files.iter().all(|file| file.text.trim().is_empty());
    let body = match (answer.as_ref().map(|answer| &answer.1), *view) {
        _ if is_blank => html! {
            <>{empty("Paste, drop or open your manifests", "They are checked as you type, and never leave this browser.")}
            {button("more", "Try an example", sample)}</>
        },
        (Some(Err(reason)), _) => {
            html!(<p class="callout error">{format!("The files could not be checked: {reason}")}</p>)
        }
        (_, "Diagram") => html!(<Diagram outlines={checked.outlines.clone()} notes={checked.notes.clone()} />),
        (_, "Admission") => html!(<Admission files={files.clone()} />),
        _ => html! {
            <>
                <Notes notes={checked.notes.clone()} {onreveal}
                    onfix={ask.reform(|index| Task::Fix { only: Some(index), allow_unsafe: true })} />
                if checked.notes.is_empty() && checked.agents > 0 { {empty("No findings", "Every rule of the standard holds.")} }
                <div class="remarks">{list(&checked.remarks)}</div>
            </>
        },
    };
    let can_fix = checked.notes.iter().any(|note| note.fix.is_some());
    html! {
        <div class="split">
            {drop_pane(&env, "Manifests", take_manifests, source)}
            <section class="pane" aria-label="Result" aria-busy={(!is_fresh).to_string()}>
                <div class="bar">
                    {switch(&["Findings", "Diagram", "Admission"], &view)}
                    <div class="actions">
                        <button type="button" disabled={checked.agents == 0} onclick={ask.reform(|_| Task::Import)}>
                            {"Open in form"}
                        </button>
                        <button type="button" class="primary" disabled={!can_fix}
                            onclick={ask.reform(|_| Task::Fix { only: None, allow_unsafe: false })}>{"Fix all"}</button>
                    </div>
                </div>
                <div class="scroll" tabindex="0">{body}</div>
                <div class="verdict"><div class="status" role="status">
                    if checked.agents > 0 || !checked.notes.is_empty() { {summary(&checked.notes)} }
                    {if is_fresh { format!("{} checked", count(checked.agents, "agent")) } else { "Checking…".into() }}
                </div></div>
            </section>
            if let Some(job) = (*review).clone() { <Review {job} onchange={move |job| review.set(job)} /> }
        </div>
    }
}
