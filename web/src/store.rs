//! Drafts in the browser's storage, which may be missing, full or hold anything.

use gloo::utils::window;
use web_sys::Storage;

use crate::draft::Draft;

const UNAVAILABLE: &str = "This browser is not letting the page store your draft, so it will be gone after a reload. \
                           Download or share it to keep it.";

#[derive(Clone, Copy)]
pub enum Slot {
    /// The user's own draft.
    Own,
    /// What a link opened, which lasts as long as the tab.
    Visit,
}

impl Slot {
    fn open(self) -> Option<(Storage, String)> {
        let storage = match self {
            Self::Own => window().local_storage(),
            Self::Visit => window().session_storage(),
        };
        // Two sites on one host, with a profile each, have a draft each.
        let path = window().location().pathname().ok()?;
        Some((storage.ok()??, format!("plimsoll:{}", path.trim_end_matches("index.html"))))
    }

    pub fn load(self) -> Result<Option<Draft>, String> {
        let (storage, key) = self.open().ok_or(UNAVAILABLE)?;
        let Some(json) = storage.get_item(&key).map_err(|_| UNAVAILABLE)? else { return Ok(None) };
        Draft::from_json(json.as_bytes()).map(Some).map_err(|fault| {
            let spare = format!("{key}:unread");
            let kept = storage.set_item(&spare, &json).map(|()| format!(" A copy is in storage as `{spare}`."));
            format!("The stored draft {fault}, so it was not opened.{}", kept.unwrap_or_default())
        })
    }

    pub fn save(self, draft: &Draft) -> Result<(), &'static str> {
        let (storage, key) = self.open().ok_or(UNAVAILABLE)?;
        storage.set_item(&key, &draft.to_json()).map_err(|_| UNAVAILABLE)
    }

    pub fn clear(self) {
        if let Some((storage, key)) = self.open() {
            // Storage that refuses this took nothing either.
            let _ = storage.remove_item(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn a_draft_that_is_too_large_leaves_the_last_one() {
        let mut draft = Draft::default();
        Slot::Visit.save(&draft).unwrap();
        draft.pipeline = "x".repeat(6 << 20).into();
        assert_eq!(Slot::Visit.save(&draft), Err(UNAVAILABLE));
        assert_eq!(Slot::Visit.load(), Ok(Some(Draft::default())));
    }

    #[wasm_bindgen_test]
    fn a_draft_that_cannot_be_read_is_set_aside() {
        let (storage, key) = Slot::Own.open().unwrap();
        storage.set_item(&key, r#"{"version":9}"#).unwrap();
        assert!(Slot::Own.load().unwrap_err().contains("another version"));
        assert_eq!(storage.get_item(&format!("{key}:unread")).unwrap().unwrap(), r#"{"version":9}"#);
    }
}
