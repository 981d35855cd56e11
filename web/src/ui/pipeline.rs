//! Pipeline: its YAML in an editor, and its graph and files.

use std::rc::Rc;

use plimsoll_core::samples::fit_sample;
use plimsoll_core::{Document, Invalid, Pipeline, Profile, to_yaml};
use yew::prelude::*;

use super::editor::Editor;
use super::graph::graph;
use super::island::DeskView;
use super::notes::{NoteList, badges};
use super::results;
use super::widgets::{Pick, button, empty, on, picker, scroller, switch};
use crate::note::{Note, Notes};
use crate::output::Output;
use crate::profile::InForce;
use crate::store::{self, Cause};

const EXAMPLE: &str = include_str!("../../../examples/pipeline.yaml");
const NAME: &str = "pipeline.yaml";

#[derive(Default)]
struct Outcome {
    pipeline: Option<Pipeline>,
    output: Option<Rc<Output>>,
    problems: Invalid,
    notes: Notes,
}

fn evaluate(text: &str, profile: &Profile) -> Outcome {
    let mut outcome = Outcome::default();
    match Document::parse(text) {
        Ok(Document::Pipeline(pipeline)) => {
            match Output::of_pipeline(&pipeline, text, profile) {
                Ok(output) => outcome.output = Some(output.into()),
                Err(invalid) => outcome.problems = invalid.located_in(text),
            }
            outcome.pipeline = Some(pipeline);
        }
        Ok(_) => {
            let message = "this page takes `kind: Pipeline`; make an Agent under Create".into();
            return Outcome { notes: [Note::error(NAME, message).into()].into(), ..outcome };
        }
        Err(invalid) => outcome.problems = invalid,
    }
    let found = outcome.output.as_ref().map(|output| output.notes.clone());
    Outcome { notes: found.unwrap_or_else(|| Note::of_problems(&outcome.problems, NAME)), ..outcome }
}

/// The example, with a model and secrets that the platform has.
fn example(profile: &Profile) -> Rc<str> {
    let Ok(Document::Pipeline(written)) = Document::parse(EXAMPLE) else { return EXAMPLE.into() };
    let mut fitted = written.clone();
    fitted.spec.modules.iter_mut().for_each(|module| fit_sample(&mut module.spec, profile));
    if fitted == written { EXAMPLE.into() } else { to_yaml(&fitted.to_json()).into() }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    /// `None` is the example.
    pub text: Option<Rc<str>>,
    pub in_force: InForce,
}

#[component]
pub fn PipelinePage(Props { text, in_force }: &Props) -> Html {
    let (view, reveal) = (use_state(|| "Graph"), use_state(|| None::<Rc<Note>>));
    let text = text.clone().unwrap_or_else(|| example(&in_force.profile));
    let outcome = use_memo((text.clone(), in_force.clone()), |(text, in_force)| evaluate(text, &in_force.profile));
    let reset = on(|_| store::edit(Cause::Action("Loaded the example."), |draft| draft.pipeline = None));
    let body = match (*view, &outcome.pipeline, &outcome.output) {
        ("Graph", Some(pipeline), _) => graph(pipeline, &outcome.problems),
        ("Files", _, Some(output)) => results::files(output, &Default::default()),
        ("Admission", _, Some(output)) => results::of_manifests(output, DeskView::Admission),
        (_, _, Some(output)) => results::steps(output),
        _ => empty("The pipeline has errors", "They are listed below, and marked in the editor."),
    };
    let verdict =
        outcome.output.as_ref().map_or_else(|| badges(&outcome.notes), |output| results::verdict(output, 0, in_force));
    let revealed = (*reveal).clone();
    let onreveal = outcome.output.is_none().then(|| on(move |note| reveal.set(Some(note))));
    html! {
        <div class="split">
            <section class="pane" aria-label="Pipeline">
                <div class="bar">
                    <h2>{NAME}</h2>
                    <div class="actions">{picker("Open file", Pick::One)}{button("", "Load the example", reset)}</div>
                </div>
                <Editor name={NAME} {text} notes={outcome.notes.clone()} reveal={revealed}
                    onchange={on(|text| store::edit(Cause::Typing(NAME), |draft| draft.pipeline = Some(text)))} />
            </section>
            <section class="pane" aria-label="Result">
                <div class="bar">
                    {switch(&["Graph", "Files", "Admission", "Next steps"], &view)}{results::actions(outcome.output.as_ref(), in_force)}
                </div>
                {scroller(*view, false, body)}
                <div class="verdict">
                    <div class="status" role="status">{verdict}</div>
                    <NoteList notes={outcome.notes.clone()} {onreveal} />
                </div>
            </section>
        </div>
    }
}
