//! Small parts that every page uses.

use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlInputElement, HtmlTextAreaElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::Env;
use crate::host;

/// Text in which backticks mark code. It is never read as HTML.
pub fn prose(text: &str) -> Html {
    let piece = |(index, piece): (usize, &str)| if index % 2 == 1 { html!(<code>{piece}</code>) } else { piece.into() };
    text.split('`').enumerate().map(piece).collect()
}

pub fn list(items: &[String]) -> Html {
    html!(<ul class="plain">{for items.iter().map(|item| html!(<li>{prose(item)}</li>))}</ul>)
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text of the field that an event came from.
pub fn typed(event: &Event) -> String {
    let Some(target) = event.target() else { return String::new() };
    let area = target.dyn_ref().map(HtmlTextAreaElement::value);
    area.unwrap_or_else(|| target.unchecked_into::<HtmlInputElement>().value())
}

pub fn button(class: &'static str, text: &str, onclick: Callback<MouseEvent>) -> Html {
    html!(<button type="button" {class} {onclick}>{text}</button>)
}

pub fn copy_button(env: &Env, what: &str, text: impl Into<AttrValue>) -> Html {
    let (env, text, label) = (env.clone(), text.into(), format!("Copy {what}"));
    let onclick = move |_| {
        let (env, text) = (env.clone(), text.clone());
        spawn_local(async move {
            let copied = host::copy(&text).await.is_ok();
            let message = if copied { "Copied." } else { "The browser refused. Select the text and copy it." };
            env.change(move |state| state.say(message));
        });
    };
    html!(<button type="button" class="quiet" aria-label={label} {onclick}>{"Copy"}</button>)
}

/// Buttons of which one is pressed.
pub fn switch(names: &[&'static str], chosen: &UseStateHandle<&'static str>) -> Html {
    let button = |&name: &&'static str| {
        let (is_pressed, chosen) = (**chosen == name, chosen.clone());
        html!(<button type="button" aria-pressed={is_pressed.to_string()} onclick={move |_| chosen.set(name)}>{name}</button>)
    };
    html!(<div class="switch" role="group" aria-label="View">{for names.iter().map(button)}</div>)
}

pub fn empty(title: &str, text: &str) -> Html {
    html!(<div class="empty"><strong>{title}</strong><p>{prose(text)}</p></div>)
}

#[derive(PartialEq, Properties)]
pub struct DialogProps {
    pub title: AttrValue,
    pub onclose: Callback<()>,
    #[prop_or_default]
    pub actions: Html,
    pub children: Html,
}

/// Modal for as long as it is rendered.
#[component]
pub fn Dialog(props: &DialogProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let (dialog, opener) = (node.cast::<HtmlDialogElement>(), gloo::utils::document().active_element());
        dialog.map(|dialog| dialog.show_modal());
        move || drop(opener.map(|opener| opener.unchecked_into::<web_sys::HtmlElement>().focus()))
    });
    html! {
        <dialog ref={node} aria-labelledby="dialog-title" onclose={props.onclose.reform(drop)}>
            <h2 id="dialog-title">{&props.title}</h2>
            <div class="dialog-body" tabindex="0">{props.children.clone()}</div>
            <footer>{button("", "Close", props.onclose.reform(drop))}{props.actions.clone()}</footer>
        </dialog>
    }
}
