//! The Kubewarden module: waPC on the outside, [`plimsoll_core::admission`] on the inside.
//!
//! It imports its host's functions, so there is nothing to build for any other target.
#![cfg(target_arch = "wasm32")]

use plimsoll_core::admission::{self, Cluster, HostError, Query};
use wapc_guest::{CallResult, host_call, register_function};

/// Called once for each instance, and so once for each request.
#[expect(unsafe_code, reason = "the host finds this function by its name")]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("protocol_version", |_| Ok(br#""v1""#.into()));
    register_function("validate_settings", |payload| reply(&admission::validate_settings(payload)));
    register_function("validate", |payload| reply(&admission::validate(payload, &Host)));
}

fn reply(answer: &impl serde::Serialize) -> CallResult {
    let mut json = Vec::with_capacity(1536);
    serde_json::to_writer(&mut json, answer)?;
    Ok(json)
}

struct Host;

impl Cluster for Host {
    fn get(&self, query: &Query<'_>) -> Result<Vec<u8>, HostError> {
        reply(query).and_then(|query| host_call("kubewarden", "kubernetes", "get_resource", &query))
    }
}
