//! What `js/host.ts` does for the page. What is large loads when it is first used.

use std::sync::Arc;

use js_sys::{Array, Function, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlInputElement};

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    /// `js/drafts/store.ts`.
    pub type Store;

    #[wasm_bindgen(js_name = theStore)]
    pub fn store() -> Store;
    /// `texts` is a list of `[key, text]`.
    #[wasm_bindgen(method)]
    pub fn edit(this: &Store, texts: &Array, label: Option<&str>, topic: Option<&str>);
    #[wasm_bindgen(method)]
    pub fn travel(this: &Store, direction: &str);
    #[wasm_bindgen(method)]
    pub fn keep(this: &Store);
    #[wasm_bindgen(method)]
    pub fn go(this: &Store, page: &str, item: Option<&str>);
    #[wasm_bindgen(method)]
    pub fn say(this: &Store, toast: &str);
    #[wasm_bindgen(method)]
    pub fn warn(this: &Store, alert: Option<&str>);
    #[wasm_bindgen(method, js_name = showDialog)]
    pub fn show_dialog(this: &Store, dialog: Option<&str>);
    /// Gives a function that ends the subscription.
    pub fn subscribe(listener: &Function) -> Function;
    #[wasm_bindgen(js_name = theSite)]
    pub fn site() -> String;

    /// Resolves to the JSON of a list of `[id, name]`.
    #[wasm_bindgen(js_name = listDrafts)]
    pub async fn list_drafts() -> JsValue;
    #[wasm_bindgen(js_name = addDraft)]
    pub fn add_draft(name: &str, is_copy: bool);
    #[wasm_bindgen(js_name = removeDraft)]
    pub async fn remove_draft(id: &str);

    pub type Island;

    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, view: &str) -> Island;
    #[wasm_bindgen(method)]
    pub fn show(this: &Island, view: &str);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Island);

    pub type Editor;

    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, on_change: &Function) -> Editor;
    /// Each `key` has its own cursor. Without `marks`, the old ones move with the text.
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, key: &str, text: &str, marks: Option<String>);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, line: usize, column: usize);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);

    /// Resolves to `undefined` if a later `replaceable` job took this one's turn.
    #[wasm_bindgen(catch, js_name = runInWorker)]
    pub async fn run_in_worker(job: &str, replaceable: bool) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = callPolicy)]
    pub async fn call_policy(operation: &str, payload: &str, host: &Function) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = downloadZip)]
    async fn download_entries(name: &str, files: &Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = downloadFile)]
    pub fn download(name: &str, bytes: &[u8]);
    #[wasm_bindgen(catch)]
    pub async fn copy(text: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = openPicked)]
    pub fn open_picked(input: &HtmlInputElement);
    /// In milliseconds, as if the zone were UTC. NaN for an unknown zone.
    #[wasm_bindgen(js_name = wallClock)]
    pub fn wall_clock(time_zone: &str) -> f64;
    /// Unfolds whatever hides the element, and focuses it.
    #[wasm_bindgen(js_name = focusField)]
    pub fn focus_field(id: &str);
    #[wasm_bindgen(js_name = scrollTo)]
    pub fn scroll_to(selector: &str);
    #[wasm_bindgen(js_name = toggleTheme)]
    pub fn toggle_theme();
}

pub fn download_zip(name: String, files: impl Iterator<Item = (String, Vec<u8>)>) {
    let files: Array = files.map(|(name, bytes)| Array::of2(&name.into(), &Uint8Array::from(&bytes[..]))).collect();
    yew::platform::spawn_local(async move {
        if let Err(error) = download_entries(&name, &files).await {
            store().warn(Some(&format!("The zip could not be made: {}", CallError::from(error))));
        }
    });
}

/// Why a call to the worker, the policy module or the browser gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    #[error("{0}")]
    Thrown(String),
    #[error("the browser gave no reason")]
    Unexplained,
    #[error(transparent)]
    Json(Arc<serde_json::Error>),
}

impl From<JsValue> for CallError {
    fn from(thrown: JsValue) -> Self {
        let message = thrown.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
        message.or_else(|| thrown.as_string()).map_or(Self::Unexplained, Self::Thrown)
    }
}

impl From<serde_json::Error> for CallError {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error.into())
    }
}
