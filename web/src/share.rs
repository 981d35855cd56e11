//! Links that hold a draft: `#share=1.` and then its JSON, compressed with zlib, in URL-safe base64.
//!
//! Browsers send no fragment to a server.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use crate::draft::Draft;

const MAX_LINK: usize = 64_000;
const MAX_JSON: usize = 2 << 20;

/// The fragment, with its `#`.
pub fn encode(draft: &Draft) -> Result<String, &'static str> {
    let json = draft.to_json();
    let packed = (json.len() <= MAX_JSON).then(|| URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json.as_bytes(), 9)));
    let packed = packed.filter(|packed| packed.len() <= MAX_LINK);
    packed.map(|packed| format!("#share=1.{packed}")).ok_or("This is too large for a link. Download the files instead.")
}

/// What a fragment opens, and what to call that. `None` if it is not one of the playground's.
pub fn open(fragment: &str) -> Option<Result<(Draft, String), String>> {
    let opened = match fragment.strip_prefix('#')?.split_once('=')? {
        ("share", link) => decode(link).map(|draft| (draft, "a shared link".into())),
        ("example", id) => {
            let example = Draft::of_example(id).map(|draft| (draft, format!("the failing example of `{id}`")));
            example.ok_or("names a rule that this version does not have")
        }
        _ => return None,
    };
    Some(opened.map_err(|fault| format!("The link {fault}, so it was not opened. Your draft is as you left it.")))
}

fn decode(link: &str) -> Result<Draft, &'static str> {
    let packed = match link.split_once('.') {
        Some(("1", packed)) if packed.len() <= MAX_LINK => packed,
        Some(("1", _)) => return Err("is too large"),
        Some((version, _)) if version.parse::<u32>().is_ok() => {
            return Err("is from another version of the playground");
        }
        _ => return Err("is damaged"),
    };
    let packed = URL_SAFE_NO_PAD.decode(packed).map_err(|_| "is damaged")?;
    let json = decompress_to_vec_zlib_with_limit(&packed, MAX_JSON)
        .map_err(|error| if error.status == TINFLStatus::HasMoreOutput { "is too large" } else { "is damaged" })?;
    Draft::from_json(&json)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;
    use crate::draft::File;

    #[wasm_bindgen_test]
    fn a_link_gives_its_draft_back() {
        let mut draft = Draft::default();
        draft.add_files(&[File::new("ü.yaml", "a: \"😀\"\r\n")]);
        assert_eq!(open(&encode(&draft).unwrap()).unwrap().unwrap().0, draft);
    }

    #[wasm_bindgen_test]
    fn a_link_that_is_cut_anywhere_is_refused() {
        let link = encode(&Draft::default()).unwrap();
        for end in "#share=".len()..link.len() {
            assert!(open(&link[..end]).unwrap().unwrap_err().contains("damaged"), "cut at {end}");
        }
    }

    #[wasm_bindgen_test]
    fn a_small_link_cannot_unpack_to_something_huge() {
        let packed = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&vec![b' '; MAX_JSON + 1], 6));
        assert!(packed.len() < MAX_LINK);
        assert_eq!(decode(&format!("1.{packed}")), Err("is too large"));
    }

    #[wasm_bindgen_test]
    fn other_fragments_are_left_alone() {
        assert!(open("").is_none() && open("#main").is_none() && open("#a=b").is_none());
    }
}
