//! Pipeline: its YAML in an editor, and its graph and files.

use std::rc::Rc;

use plimsoll_core::{Document, Invalid, Pipeline, Profile};
use yew::prelude::*;

use super::editor::Editor;
use super::files::{Pick, drop_pane, picker};
use super::graph::graph;
use super::notes::Notes;
use super::widgets::{button, empty, switch};
use super::{results, use_env};
use crate::draft::{EXAMPLE_PIPELINE, File};
use crate::jobs::Note;
use crate::output::Output;
use crate::state::State;

const NAME: &str = "pipeline.yaml";

#[derive(Default)]
struct Outcome {
    pipeline: Option<Pipeline>,
    output: Option<Output>,
    problems: Invalid,
    notes: Rc<[Note]>,
}

fn evaluate(text: &str, profile: &Profile) -> Outcome {
    let mut outcome = Outcome::default();
    match Document::parse(text) {
        Ok(Document::Pipeline(pipeline)) => {
            match Output::of_pipeline(&pipeline, text, profile) {
                Ok(output) => outcome.output = Some(output),
                Err(invalid) => outcome.problems = invalid.located_in(text),
            }
            outcome.pipeline = Some(pipeline);
        }
        Ok(_) => {
            let message = "this page takes `kind: Pipeline`; make an Agent under Create".into();
            let note = Note { severity: "error".into(), message, file: NAME.into(), start: (1, 1), ..Note::default() };
            return Outcome { notes: [note].into(), ..outcome };
        }
        Err(invalid) => outcome.problems = invalid,
    }
    let found = outcome.output.as_ref().map(|output| output.notes.clone());
    Outcome { notes: found.unwrap_or_else(|| Note::of_problems(&outcome.problems, NAME).into()), ..outcome }
}

fn take(state: &mut State, files: Vec<File>) {
    if let Some(file) = files.into_iter().next() {
        state.replace(format!("Opened `{}`.", file.name)).pipeline = file.text;
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub text: Rc<str>,
}

#[component]
pub fn PipelinePage(Props { text }: &Props) -> Html {
    let (env, view, reveal) = (use_env(), use_state(|| "Graph"), use_state(|| None::<Rc<Note>>));
    let outcome = use_memo((text.clone(), env.profile.clone()), |(text, profile)| evaluate(text, profile));
    let reset = env.on(|state, _| state.replace("Loaded the example.").pipeline = EXAMPLE_PIPELINE.into());
    let source = html! {
        <>
            <div class="bar">
                <h2>{NAME}</h2>
                <div class="actions">{picker(&env, "Open file", Pick::One, take)}{button("", "Load the example", reset)}</div>
            </div>
            <Editor name={NAME} text={text.clone()} notes={outcome.notes.clone()} reveal={(*reveal).clone()}
                onchange={env.on(|state, text| state.edit().pipeline = text)} />
        </>
    };
    let body = match (*view, &outcome.pipeline, &outcome.output) {
        ("Graph", Some(pipeline), _) => graph(pipeline, &outcome.problems),
        ("Files", _, Some(output)) => results::files(&env, output, &Default::default()),
        ("Admission", _, Some(output)) => results::admission(output),
        (_, _, Some(output)) => results::steps(&env, output),
        _ => empty("The pipeline has errors", "They are listed below, and marked in the editor."),
    };
    let onreveal = outcome.output.is_none().then(|| Callback::from(move |note: Note| reveal.set(Some(note.into()))));
    html! {
        <div class="split">
            {drop_pane(&env, "Pipeline", take, source)}
            <section class="pane" aria-label="Result">
                <div class="bar">
                    {switch(&["Graph", "Files", "Admission", "Next steps"], &view)}{results::actions(&env, outcome.output.as_ref())}
                </div>
                <div class="scroll" tabindex="0">{body}</div>
                <div class="verdict">
                    <div class="status" role="status">{results::verdict(outcome.output.as_ref(), &outcome.notes)}</div>
                    <Notes notes={outcome.notes.clone()} {onreveal} />
                </div>
            </section>
        </div>
    }
}
