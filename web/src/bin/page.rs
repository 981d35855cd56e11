//! The module that the page waits for. `js/main.ts` starts it.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn mount(root: web_sys::Element, site_profile: Option<String>, site_error: Option<String>) {
    plimsoll_web::mount(root, site_profile, site_error);
}

fn main() {}
