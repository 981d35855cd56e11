//! The views of an [`Output`], which Create and Pipeline share.

use std::rc::Rc;

use plimsoll_core::Rendered;
use yew::prelude::*;

use super::code;
use super::island::{DeskView, Island};
use super::notes::{are_harmless, badges, pass};
use super::widgets::{copy_button, count, empty, on, prose};
use crate::files::File;
use crate::form::highlight::Lines;
use crate::form::{Fault, FaultKind};
use crate::host;
use crate::output::{Output, Step};
use crate::profile::{InForce, Origin};
use crate::store::{self, Cause, Page};

/// Without an output that is up to date, there is nothing to take away.
pub fn actions(output: Option<&Rc<Output>>, in_force: &InForce) -> Html {
    let edit =
        output.filter(|output| !output.manifests.is_empty()).cloned().map(|output| on(move |_| edit_in_check(&output)));
    let profile = in_force.text();
    // Under a profile that has errors, the files have the standard's values in place of the platform's.
    let download = output
        .filter(|_| in_force.origin != Origin::Invalid)
        .cloned()
        .map(|output| on(move |_| download(&output, &profile)));
    html! {
        <div class="actions">
            <button type="button" disabled={edit.is_none()} onclick={edit}>{"Edit in Check"}</button>
            <button type="button" class="primary" disabled={download.is_none()} onclick={download}>{"Download zip"}</button>
        </div>
    }
}

fn edit_in_check(output: &Output) {
    let in_folder = |file: &File| File::new(format!("{}/{}", output.name, file.name), &file.text);
    let files: Vec<_> = output.manifests.iter().map(in_folder).collect();
    let cause = Cause::Action("Copied the files to Check. What they were made from is as you left it.");
    Page::Check.show(&store::edit(cause, |draft| {
        draft.report = None;
        draft.files.add(&files)
    }));
}

fn download(output: &Output, profile: &str) {
    let profile = (!profile.is_empty()).then(|| File::new("plimsoll.yaml", profile));
    let files = output.all_files().chain(&profile).map(|file| (file.name.clone(), file.text.as_bytes().into()));
    host::download_zip(format!("{}.zip", output.name), files);
}

pub fn files(output: &Output, marked: &Lines) -> Html {
    html! {
        <>
            if let Some(chart) = &output.chart {
                <p class="callout info">{prose(&format!(
                    "The chart `{chart}` makes the objects from these values. `plimsoll render` runs it and checks the result."
                ))}</p>
            }
            <div>{for output.files().map(|file| code::file(file, marked.get(&file.name)))}</div>
        </>
    }
}

/// `doubts` are warnings that are no findings.
pub fn verdict(output: &Output, doubts: &[Fault], in_force: &InForce) -> Html {
    let is_made_up = doubts.iter().any(|doubt| doubt.kind == FaultKind::StandIn);
    html! {
        <>
            if output.has_chart {
                <span class="badge info">{"The chart's output is not checked here"}</span>
            } else if are_harmless(&output.notes) && !is_made_up {
                {pass(in_force)}
            }
            {badges(&output.notes)}
            if !doubts.is_empty() { <span class="badge warning">{count(doubts.len(), "value")}{" to look at"}</span> }
        </>
    }
}

/// Which environment the files are for, where there are several.
pub fn in_view(output: &Output) -> Option<Html> {
    let name = &output.environment;
    (output.environments.len() > 1).then(
        || html!(<span>{prose(&format!("These are the files for `{name}`. The zip has every environment."))}</span>),
    )
}

/// A view that needs the manifests themselves.
pub fn of_manifests(output: &Output, view: fn(Vec<File>) -> DeskView) -> Html {
    match output.chart {
        Some(_) => empty(
            "A chart makes these objects",
            "Helm cannot run in a browser. Run `plimsoll render`, and open its output in Check.",
        ),
        None => html!(<Island view={view(output.manifests.clone())} />),
    }
}

pub fn steps(output: &Output) -> Html {
    let step = |(title, command): &Step| {
        html! {
            <li>
                <p>{prose(title)}</p>
                if let Some(command) = command {
                    <div class="command"><pre>{command}</pre>{copy_button(&format!("the command: {title}"), command.clone())}</div>
                }
            </li>
        }
    };
    html! {
        <div class="padded">
            if let Some(notice) = output.notice.as_ref().filter(|notice| !notice.is_home && !output.with_namespace) {
                <p class="callout info">{prose(&format!("{} {}.", notice.heading(), notice.items[0].what))}</p>
            }
            if output.lacks_registry {
                <p class="callout info">{prose(&format!("Before you deploy: {}.", Rendered::NO_REGISTRY_ADVICE))}</p>
            }
            <ol class="steps">{for output.unpacking.iter().chain(&output.deploying).map(step)}</ol>
        </div>
    }
}
