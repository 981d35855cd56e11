//! The frame around the pages.

use yew::prelude::*;

use super::create::Create;
use super::island::{DeskView, Island};
use super::widgets::{button, on, prose};
use crate::host;
use crate::profile::Origin;
use crate::store::{self, Cause, Page, State, use_store};

const PAGES: [(Page, &str); 4] =
    [(Page::Create, "Create"), (Page::Check, "Check"), (Page::Pipeline, "Pipeline"), (Page::Profile, "Profile")];

#[component]
pub fn App() -> Html {
    let state = use_store();
    let view = &state.view;
    html! {
        <>
            {header(&state)}
            <main>
                <div>{banners(&state)}</div>
                if view.page == Page::Create {
                    <Create key={&*view.id} form={state.form().clone()} environment={view.item.clone()} in_force={state.in_force.clone()} />
                } else {
                    <Island key={&*view.id} view={DeskView::Page} />
                }
                if view.dialog.is_some() { <Island view={DeskView::Dialog} /> }
                <div class="toasts" role="status">
                    if let Some(toast) = &view.toast { <p class="toast">{prose(toast)}</p> }
                </div>
            </main>
        </>
    }
}

fn address(state: &State, page: Page) -> String {
    format!("#{}/{}", state.view.address, page.name())
}

fn header(state: &State) -> Html {
    let State { view, in_force, draft, .. } = state;
    let tab = |(page, name): (Page, &str)| html!(<a href={address(state, page)} aria-current={(view.page == page).then_some("page")}>{name}</a>);
    let travel = |name: &str, direction, is_possible: bool| html!(<button type="button" class="quiet" disabled={!is_possible} onclick={on(move |_| host::store().travel(direction))}>{name}</button>);
    let dialog = |name| on(move |_| host::store().show_dialog(Some(name)));
    let name = draft.name.as_deref().unwrap_or_default();
    let tone = if in_force.is_trusted() { (in_force.origin == Origin::Own).then_some("info") } else { Some("error") };
    html! {
        <header class="top">
            <h1><img src="icon.svg" alt="" width="26" height="26" />{"plimsoll"}</h1>
            <nav aria-label="Pages">{for PAGES.map(tab)}</nav>
            <div class="session">
                <button type="button" class="draft" aria-haspopup="dialog" onclick={dialog("drafts")}>
                    <span>{"Drafts: "}</span>{name}
                </button>
                {travel("Undo", "undo", view.can_undo)}{travel("Redo", "redo", view.can_redo)}
                <a class={classes!("badge", "in-force", tone)} href={address(state, Page::Profile)}>{in_force.title()}</a>
            </div>
            <div class="actions">
                <a class="button quiet" href="docs/index.html">{"Docs"}</a>
                {button("quiet", "Theme", on(|_| host::toggle_theme()))}{button("", "Share", dialog("share"))}
            </div>
        </header>
    }
}

fn banner(tone: &'static str, text: &str, actions: Html) -> Html {
    html!(<div class={classes!("banner", tone)} role={(tone != "info").then_some("alert")}><p>{prose(text)}</p>{actions}</div>)
}

fn banners(state: &State) -> Html {
    let State { view, in_force, draft, site, .. } = state;
    let link = |text: &str, href: String| html!(<a class="button" {href}>{text}</a>);
    let mut banners = Vec::new();
    if let Some(alert) = &view.alert {
        banners.push(banner("warning", alert, button("", "Dismiss", on(|_| host::store().warn(None)))));
    }
    if view.is_visit {
        let actions = html!(<>{link("Back to my draft", "#".into())}{button("", "Keep this draft", on(|_| host::store().keep()))}</>);
        banners.push(banner(
            "info",
            "A link opened this as a draft of its own. Once you change it, it is kept under Drafts.",
            actions,
        ));
    }
    if draft.offered_profile.is_some() {
        let choose = on(|_| {
            store::edit(Cause::Action("Following the link's profile."), |draft| {
                draft.profile = draft.offered_profile.take();
            });
        });
        let dismiss =
            on(|_| store::edit(Cause::Action("Dropped the link's profile."), |draft| draft.offered_profile = None));
        let actions = html!(<>{button("", "Use the link's profile", choose)}{button("", "Drop it", dismiss)}</>);
        banners.push(banner("info", "The link has its own profile, but this site's is being used.", actions));
    }
    match (in_force.origin, &site.error) {
        (Origin::Unknown, Some(reason)) => {
            let text = format!(
                "This site's `plimsoll.yaml` could not be read: {reason}. The standard's defaults apply instead."
            );
            banners.push(banner(
                "error",
                &text,
                button("", "Try again", on(|_| drop(gloo::utils::window().location().reload()))),
            ));
        }
        (Origin::Invalid, _) if view.page != Page::Profile => {
            let text =
                "The profile has errors, so the standard's defaults apply instead, and there is no zip to download.";
            banners.push(banner("error", text, link("Show the errors", address(state, Page::Profile))));
        }
        _ => {}
    }
    banners.into_iter().collect()
}
