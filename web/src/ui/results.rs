//! The views of an [`Output`], which Create and Pipeline share.

use serde_json::json;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::admission::Admission;
use super::widgets::{copy_button, empty, prose};
use super::{Env, code};
use crate::draft::{File, Page};
use crate::form::highlight::Lines;
use crate::host;
use crate::jobs::Note;
use crate::output::Output;

/// Without an output that is up to date, there is nothing to take away.
pub fn actions(env: &Env, output: Option<&Output>) -> Html {
    let manifests = output.iter().flat_map(|output| {
        output.manifests.iter().map(|file| File { name: format!("{}/{}", output.name, file.name), ..file.clone() })
    });
    let manifests: Vec<_> = manifests.collect();
    let has_manifests = !manifests.is_empty();
    let edit = env.on(move |state, _| {
        state.file = state.edit().add_files(&manifests);
        state.edit().page = Page::Check;
        state.say("This is a copy to edit freely. What it was made from is as you left it.");
    });
    let profile = (!env.profile_text.is_empty()).then(|| File::new("plimsoll.yaml", &env.profile_text));
    let files: Vec<_> = output.iter().flat_map(|output| output.files().cloned()).chain(profile).collect();
    let (name, env) = (output.map(|output| format!("{}.zip", output.name)).unwrap_or_default(), env.clone());
    let download = move |_| {
        let (name, files, env) = (name.clone(), json!(files).to_string(), env.clone());
        spawn_local(async move {
            if let Err(reason) = host::download_zip(&name, &files).await.map_err(host::reason) {
                env.change(move |state| state.alert = Some(format!("The zip could not be made: {reason}")));
            }
        });
    };
    html! {
        <div class="actions">
            <button type="button" disabled={!has_manifests} onclick={edit}>{"Edit in Check"}</button>
            <button type="button" class="primary" disabled={output.is_none()} onclick={download}>{"Download zip"}</button>
        </div>
    }
}

pub fn files(env: &Env, output: &Output, marked: &Lines) -> Html {
    html! {
        <>
            if let Some(chart) = &output.chart {
                <p class="callout info">{prose(&format!(
                    "The chart `{chart}` makes the objects from these values. `plimsoll render` runs it and checks the result."
                ))}</p>
            }
            <div>{for output.files().map(|file| code::file(env, file, marked.get(&file.name)))}</div>
        </>
    }
}

pub fn verdict(output: Option<&Output>, notes: &[Note]) -> Html {
    match output.and_then(|output| output.chart.as_ref()) {
        Some(_) => html!(<span class="badge info">{"The chart's output is not checked here"}</span>),
        None => super::notes::summary(notes),
    }
}

pub fn needs_helm() -> Html {
    empty(
        "A chart makes these objects",
        "Helm cannot run in a browser. Run `plimsoll render`, and open its output in Check.",
    )
}

pub fn admission(output: &Output) -> Html {
    if output.chart.is_some() { needs_helm() } else { html!(<Admission files={output.manifests.clone()} />) }
}

pub fn steps(env: &Env, output: &Output) -> Html {
    let step = |(title, command): &(&str, String)| {
        html! {
            <li>
                <p>{*title}</p>
                <div class="command"><pre>{command}</pre>{copy_button(env, &format!("the command: {title}"), command.clone())}</div>
            </li>
        }
    };
    html! {
        <div class="padded">
            if let Some(notice) = &output.notice {
                <p class="callout info">{prose(&format!(
                    "`{}` is not the home namespace. It must exist, with ServiceAccount `{}` and SecretProviderClass `{}` in it.",
                    notice.namespace, notice.service_account, notice.secret_provider_class
                ))}</p>
            }
            <ol class="steps">{for output.steps.iter().map(step)}</ol>
        </div>
    }
}
