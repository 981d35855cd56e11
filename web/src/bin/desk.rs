//! The module behind `js/islands.ts` and `js/worker.ts`. `js/desk.d.ts` has its types.

use plimsoll_web::{Desk, opening, share};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Island(Desk);

#[wasm_bindgen]
impl Island {
    #[wasm_bindgen(constructor)]
    pub fn new(parent: web_sys::Element, view: &str) -> Result<Self, JsError> {
        Ok(Self(Desk::mount(parent, view)?))
    }

    pub fn show(&mut self, view: &str) -> Result<(), JsError> {
        Ok(self.0.show(view)?)
    }

    pub fn destroy(self) {
        self.0.destroy();
    }
}

#[wasm_bindgen]
pub fn work(job: &str) -> Result<String, JsError> {
    plimsoll_web::work(job)
}

#[wasm_bindgen]
pub fn open_link(fragment: &str, site_profile: &str) -> Result<String, JsError> {
    share::open_link(fragment, site_profile).map_err(JsError::from)
}

#[wasm_bindgen]
pub fn open_stored(json: &str, is_own: bool) -> Result<String, JsError> {
    share::open_stored(json, is_own).map_err(JsError::from)
}

#[wasm_bindgen]
pub fn files_to_open(names: Vec<String>) -> Vec<String> {
    plimsoll_core::store::selection::files_to_open(&names).into_iter().cloned().collect()
}

#[wasm_bindgen]
pub fn max_file_bytes() -> usize {
    plimsoll_core::MAX_FILE_BYTES
}

#[wasm_bindgen]
pub fn take_files(entries: Vec<js_sys::Array>, page: &str) {
    opening::take_files(&entries, page);
}

fn main() {}
