//! The Share button and its dialog.

use std::rc::Rc;

use yew::prelude::*;

use super::use_env;
use super::widgets::{Dialog, button, copy_button};
use crate::draft::Draft;
use crate::share;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub draft: Rc<Draft>,
    pub site_profile: Rc<str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Closed,
    Asked,
    Confirmed,
}

#[component]
pub fn Share(props: &Props) -> Html {
    let (env, step) = (use_env(), use_state(|| Step::Closed));
    let go = |next| {
        let step = step.clone();
        Callback::from(move |()| step.set(next))
    };
    let dialog = || {
        let shared = props.draft.shared(&props.site_profile);
        let holders = shared.secret_holders();
        let (body, actions) = match share::encode(&shared) {
            Err(message) => (html!(<p>{message}</p>), html!()),
            Ok(_) if *step == Step::Asked && !holders.is_empty() => {
                let text = format!(
                    "Something in {} looks like a secret. Anyone who gets the link can read it, and a link cannot be taken back.",
                    holders.join(", ")
                );
                (
                    html!(<p class="callout warning">{text}</p>),
                    button("", "Share anyway", go(Step::Confirmed).reform(drop)),
                )
            }
            Ok(fragment) => {
                let address = gloo::utils::window().location().href().unwrap_or_default();
                let link = format!("{}{fragment}", address.split('#').next().unwrap_or_default());
                let body = html! {
                    <>
                        <p>{"The link itself holds this page and the profile. Nothing is uploaded."}</p>
                        <div class="line">
                            <input readonly=true aria-label="Link" value={link.clone()} />{copy_button(&env, "the link", link)}
                        </div>
                    </>
                };
                (body, html!())
            }
        };
        html!(<Dialog title="Share" onclose={go(Step::Closed)} {actions}>{body}</Dialog>)
    };
    html! {
        <>
            {button("", "Share", go(Step::Asked).reform(drop))}
            if *step != Step::Closed { {dialog()} }
        </>
    }
}
