//! `check`, `fix` and `render` for JavaScript. `js/api.ts` gives them their types.

use plimsoll_core::fix::{FixSelection, repair};
use plimsoll_core::session::{Session, SessionOptions};
use plimsoll_core::store::selection::PROFILE_FILE;
use plimsoll_core::store::{Layout, ProfileChoice};
use plimsoll_core::{CheckOptions, Document, NoHelm, Profile, RenderOptions, Role, Source};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

use crate::files::File;
use crate::profile::parse_profile;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    profile: Option<String>,
    namespace: Option<String>,
    all: bool,
    r#unsafe: bool,
    with_namespace: bool,
}

impl Options {
    fn profile(&self) -> Result<Profile, JsError> {
        parse_profile(self.profile.as_deref().unwrap_or_default())
            .map_err(|invalid| JsError::new(&format!("the profile is not valid: {invalid}")))
    }

    /// Several files are taken as the command takes a folder, and one as it takes a file that is named.
    fn session(&self, files: &[File]) -> Result<Session, JsError> {
        let mut options = SessionOptions { check: check_options(), ..SessionOptions::default() };
        (options.check.namespace, options.check.all) = (self.namespace.clone(), self.all);
        if let Some(text) = &self.profile {
            self.profile()?;
            options.profile = ProfileChoice::File(Source::stream(PROFILE_FILE, text));
        }
        let source = |file: &File| {
            let mut source = Source::new(&file.name, &*file.text);
            source.role = if files.len() > 1 { Role::Found } else { Role::Named };
            source
        };
        Ok(Session::in_memory(files.iter().map(source).collect(), Layout::OneRepository, options))
    }
}

/// The defaults, with today's date by the browser's clock.
pub(crate) fn check_options() -> CheckOptions {
    let mut options = CheckOptions::default();
    options.today = js_sys::Date::new_0().to_iso_string().slice(0, 10).as_string();
    options
}

/// Goes through a [`Value`], since `serde-wasm-bindgen` asks only for a struct's own fields and would miss a misspelt one.
fn read<T: DeserializeOwned>(what: &str, value: JsValue) -> Result<T, JsError> {
    let refuse = |error: &dyn std::fmt::Display| JsError::new(&format!("the {what} are not valid: {error}"));
    let value: Value = serde_wasm_bindgen::from_value(value).map_err(|error| refuse(&error))?;
    serde_json::from_value(value).map_err(|error| refuse(&error))
}

pub(crate) fn write(value: &Value) -> Result<JsValue, JsError> {
    value.serialize(&Serializer::json_compatible()).map_err(|error| JsError::new(&error.to_string()))
}

pub fn check(files: JsValue, options: JsValue) -> Result<JsValue, JsError> {
    let options: Options = read("options", options)?;
    write(&json!(options.session(&read::<Vec<File>>("files", files)?)?.check()?.report()))
}

pub fn fix(files: JsValue, options: JsValue) -> Result<JsValue, JsError> {
    let (options, files) = (read::<Options>("options", options)?, read::<Vec<File>>("files", files)?);
    let mut session = options.session(&files)?;
    let fixed = repair(&session.judge()?, &FixSelection { allow_unsafe: options.r#unsafe, ..FixSelection::default() });
    session.apply(&fixed);
    let after = |File { name, text, .. }: &File| {
        let is_it = |source: &Source| source.name == *name && source.text == text.trim_start_matches('\u{feff}');
        let changed = fixed.changed.iter().find(|file| is_it(&file.source));
        let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        json!({"name": name, "text": changed.map_or_else(|| text.to_string(), |file| format!("{mark}{}", file.text))})
    };
    let files: Value = files.iter().map(after).collect();
    write(&json!({"files": files, "applied": fixed.applied, "report": session.check()?.report()}))
}

pub fn render(document: &str, options: JsValue) -> Result<JsValue, JsError> {
    let options: Options = read("options", options)?;
    let (profile, mut wanted) = (options.profile()?, RenderOptions::default());
    (wanted.namespace, wanted.with_namespace) = (options.namespace, options.with_namespace);
    let render =
        |parsed: Document| parsed.render(&profile, &wanted, &NoHelm).map_err(|invalid| invalid.located_in(document));
    write(&match Document::parse(document).and_then(render) {
        Ok(rendered) => json!({
            "ok": true,
            "files": rendered.files,
            "objects": rendered.objects,
            "findings": rendered.findings,
            "notice": rendered.notice.map(|notice| notice.to_string()),
        }),
        Err(invalid) => json!({"ok": false, "problems": invalid.0}),
    })
}
