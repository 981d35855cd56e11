//! The profile that the open files keep, shown before it is taken.

use yew::prelude::*;

use crate::files::Files;
use crate::jobs::{Inferred, Job, Task};
use crate::store::{self, Cause};
use crate::ui::widgets::{Dialog, button, count, empty, failure, on, prose};
use crate::ui::worker::use_job;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub files: Files,
    pub onclose: Callback<()>,
}

#[component]
pub fn Infer(Props { files, onclose }: &Props) -> Html {
    let answer = use_job::<Inferred>(Some(Job { files: files.clone(), profile: "".into(), task: Task::Infer }), 0);
    let mut actions = html!();
    let body = match answer.as_ref().map(|answer| answer.result.as_deref()) {
        None => html!(<p>{"Working…"}</p>),
        Some(Err(reason)) => failure(&reason.to_string()),
        Some(Ok(Inferred { profile: None, .. })) => {
            empty("No workload to infer a profile from", "Open your repository's folder under Check first.")
        }
        Some(Ok(Inferred { profile: Some(text), unread })) => {
            let (inferred, close) = (text.clone(), onclose.clone());
            let take = on(move |_| {
                close.emit(());
                store::edit(Cause::Action("Took the inferred profile."), |draft| {
                    draft.profile = Some(inferred.clone());
                });
            });
            actions = button("primary", "Use this profile", take);
            let gap = format!(
                "{} could not be read or built here, and did not count. `plimsoll profile --infer` builds targets too.",
                count(*unread, "file")
            );
            html! {
                <>
                    <p>{"Most agents in the open files use these values. They replace the whole profile."}</p>
                    if *unread > 0 { <p class="callout warning">{prose(&gap)}</p> }
                    <pre class="terminal">{&**text}</pre>
                </>
            }
        }
    };
    html!(<Dialog title="Infer a profile" onclose={onclose.clone()} {actions}>{body}</Dialog>)
}
