//! Profile: the platform's names and choices in an editor, and what they come to.

use std::rc::Rc;

use plimsoll_core::{Profile, to_yaml};
use serde_json::json;
use yew::prelude::*;

use super::editor::Editor;
use super::files::{Pick, drop_pane, picker};
use super::notes::Notes;
use super::widgets::{button, count, prose};
use super::{code, use_env};
use crate::api::parse_profile;
use crate::draft::File;
use crate::host;
use crate::jobs::Note;
use crate::state::State;

const NAME: &str = "plimsoll.yaml";
const EXAMPLES: [(&str, &str); 2] = [
    ("Dev example", include_str!("../../../examples/profiles/dev.yaml")),
    ("Prod example", include_str!("../../../examples/profiles/prod.yaml")),
];

fn take(state: &mut State, files: Vec<File>) {
    if let Some(file) = files.into_iter().next() {
        state.replace(format!("Opened `{}`.", file.name)).profile = Some(file.text);
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub text: Rc<str>,
    /// The user has put it in place of the site's.
    pub is_own: bool,
}

#[component]
pub fn ProfilePage(Props { text, is_own }: &Props) -> Html {
    let (env, reveal) = (use_env(), use_state(|| None::<Rc<Note>>));
    let notes: Rc<[Note]> = Note::of_problems(&parse_profile(text).err().unwrap_or_default(), NAME).into();
    let example = |(name, text): (&'static str, &'static str)| {
        button("", name, env.on(move |state, _| state.replace("Loaded the example.").profile = Some(text.into())))
    };
    let reset = env.on(|state, _| state.replace("Following this site's profile again.").profile = None);
    let written = text.clone();
    let source = html! {
        <>
            <div class="bar">
                <h2>{NAME}</h2>
                <div class="actions">
                    {picker(&env, "Open file", Pick::One, take)}{for EXAMPLES.map(example)}
                    <button type="button" disabled={!is_own} onclick={reset}>{"Reset"}</button>
                    {button("quiet", "Download", Callback::from(move |_| host::download_text(NAME, &written)))}
                </div>
            </div>
            <Editor name={NAME} text={text.clone()} notes={notes.clone()} reveal={(*reveal).clone()}
                onchange={env.on(|state, text| state.edit().profile = Some(text))} />
        </>
    };
    let origin = match (text.trim().is_empty(), is_own) {
        (true, _) => "The standard as written",
        (false, true) => "Your own profile",
        (false, false) => "This site's profile",
    };
    html! {
        <div class="split">
            {drop_pane(&env, "Profile", take, source)}
            <section class="pane" aria-label="Result">
                <div class="scroll" tabindex="0">
                    <p class="padded">{prose("A profile holds one platform's names, limits and traits. Write only the keys that \
                        differ from the standard. The form, the checks and the policy all follow it.")}</p>
                    if notes.is_empty() { {code::file(&env, &in_force(&env.profile), None)} }
                    <Notes notes={notes.clone()} onreveal={Callback::from(move |note: Note| reveal.set(Some(note.into())))} />
                </div>
                <div class="verdict"><div class="status" role="status">
                    if notes.is_empty() {
                        <span class="badge ok">{"In force"}</span>{origin}
                    } else {
                        <span class="badge error">{count(notes.len(), "error")}</span>{"The standard's defaults apply instead."}
                    }
                </div></div>
            </section>
        </div>
    }
}

fn in_force(profile: &Profile) -> File {
    // Key by key, since the order of a manifest's keys means nothing here.
    let keys = json!(profile).as_object().cloned().unwrap_or_default();
    let text: String = keys.into_iter().map(|(key, value)| to_yaml(&json!({key: value}))).collect();
    File::new("with-defaults.yaml", &text)
}
