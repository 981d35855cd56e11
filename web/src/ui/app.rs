//! The frame around the pages.

use std::rc::Rc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::window;
use yew::prelude::*;

use super::Env;
use super::check::Check;
use super::create::Create;
use super::pipeline::PipelinePage;
use super::profile::ProfilePage;
use super::share::Share;
use super::widgets::{button, prose};
use crate::api::parse_profile;
use crate::draft::Page;
use crate::host;
use crate::state::State;

const PAGES: [(Page, &str); 4] =
    [(Page::Create, "Create"), (Page::Check, "Check"), (Page::Pipeline, "Pipeline"), (Page::Profile, "Profile")];

#[derive(PartialEq, Properties)]
pub struct AppProps {
    pub site_profile: Rc<str>,
    pub site_error: Option<String>,
}

#[component]
pub fn App(props: &AppProps) -> Html {
    let state = use_reducer(|| {
        let state = State::restore();
        State { alert: props.site_error.clone().or(state.alert), ..state }
    });
    let draft = &state.draft;
    let written = draft.profile.clone().unwrap_or_else(|| props.site_profile.clone());
    let parsed = use_memo(written.clone(), |text| parse_profile(text).map(Rc::new).ok());
    let env = Env {
        dispatcher: state.dispatcher(),
        profile: (*parsed).clone().unwrap_or_default(),
        profile_text: if parsed.is_some() { written.clone() } else { "".into() },
    };
    use_effect_with((), {
        let follow = env.on(|state, ()| state.follow_link());
        move |()| {
            let listener = EventListener::new(&window(), "hashchange", move |_| follow.emit(()));
            move || drop(listener)
        }
    });
    use_effect_with(state.toast.clone(), {
        let hide = env.on(|state, ()| state.toast = None);
        move |toast| {
            let timer =
                toast.as_ref().filter(|toast| toast.undo.is_none()).map(|_| Timeout::new(4000, move || hide.emit(())));
            move || drop(timer)
        }
    });

    let go = |page| env.on(move |state, _| Rc::make_mut(&mut state.draft).page = page);
    let tab = |(page, name): (Page, &str)| {
        let current = (draft.page == page).then_some("page");
        html!(<button type="button" aria-current={current} onclick={go(page)}>{name}</button>)
    };
    html! {
        <ContextProvider<Env> context={env.clone()}>
            <header class="top">
                <h1><img src="icon.svg" alt="" width="26" height="26" />{"plimsoll"}</h1>
                <nav aria-label="Pages">{for PAGES.map(tab)}</nav>
                <div class="actions">
                    <a class="button quiet" href="docs/index.html">{"Docs"}</a>
                    {button("quiet", "Theme", Callback::from(|_| host::toggle_theme()))}
                    <Share draft={draft.clone()} site_profile={props.site_profile.clone()} />
                </div>
            </header>
            <main>
                if let Some(alert) = &state.alert {
                    <div class="banner warning" role="alert">
                        <p>{prose(alert)}</p>{button("", "Dismiss", env.on(|state, _| state.alert = None))}
                    </div>
                }
                if let Some(visit) = &state.visit {
                    <div class="banner info">
                        <p>{prose(&format!("This is {}. Your own draft is safe.", visit.title))}</p>
                        {button("", "Back to my draft", env.on(|state, _| state.end_visit(false)))}
                        {button("", "Keep in my draft", env.on(|state, _| state.end_visit(true)))}
                    </div>
                }
                if parsed.is_none() && draft.page != Page::Profile {
                    <div class="banner error" role="alert">
                        <p>{"The profile has errors, so the standard's defaults apply instead."}</p>
                        {button("", "Show the errors", go(Page::Profile))}
                    </div>
                }
                {match draft.page {
                    Page::Create => html!(<Create form={draft.form.clone()} />),
                    Page::Check => html!(<Check files={draft.files.clone()} current={state.file} />),
                    Page::Pipeline => html!(<PipelinePage text={draft.pipeline.clone()} />),
                    Page::Profile => html!(<ProfilePage text={written} is_own={draft.profile.is_some()} />),
                }}
                <div class="toasts" role="status">
                    if let Some(toast) = &state.toast {
                        <div class="toast">
                            <p>{prose(&toast.text)}</p>
                            if toast.undo.is_some() {
                                {button("", "Undo", env.on(|state, _| state.undo()))}
                                {button("", "OK", env.on(|state, _| state.toast = None))}
                            }
                        </div>
                    }
                </div>
            </main>
        </ContextProvider<Env>>
    }
}
