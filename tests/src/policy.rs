//! The built module, on the runtime that Kubewarden uses and with a new instance for each call, as there.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use wapc::WapcHost;
use wasmtime_provider::{WasmtimeEngineProviderBuilder, WasmtimeEngineProviderPre};

/// Answers a `get_resource` payload with an object, or with one of Kubewarden's error texts.
pub type Lookup = Arc<dyn Fn(&Value) -> Result<Value, String> + Send + Sync>;

/// A host that grants the policy nothing.
pub fn no_grant() -> Lookup {
    Arc::new(|_| Err("Policy has not been granted access to the 'kubernetes/get_resource' host capability.".into()))
}

pub struct Policy {
    pub bytes: Vec<u8>,
    compiled: WasmtimeEngineProviderPre,
}

impl Policy {
    pub fn path() -> std::path::PathBuf {
        crate::built("PLIMSOLL_POLICY", "dist/plimsoll-policy.wasm")
    }

    /// The module that ships, compiled once for all tests.
    pub fn built() -> &'static Self {
        static BUILT: OnceLock<Policy> = OnceLock::new();
        BUILT.get_or_init(|| Self::compile(std::fs::read(Self::path()).expect("the module can be read")))
    }

    pub fn compile(bytes: Vec<u8>) -> Self {
        Self {
            compiled: WasmtimeEngineProviderBuilder::new().module_bytes(&bytes).build_pre().expect("a waPC module"),
            bytes,
        }
    }

    /// Panics if the module traps or answers with an error, either of which Kubewarden would turn into a code 500.
    pub fn call(&self, operation: &str, payload: &[u8], lookup: Lookup) -> Vec<u8> {
        let callback = move |_, binding: &str, namespace: &str, operation: &str, payload: &[u8]| {
            assert_eq!([binding, namespace, operation], ["kubewarden", "kubernetes", "get_resource"]);
            Ok(lookup(&serde_json::from_slice(payload)?)?.to_string().into_bytes())
        };
        let instance = self.compiled.rehydrate(None).expect("an instance");
        let host = WapcHost::new(Box::new(instance), Some(Box::new(callback))).expect("wapc_init succeeds");
        host.call(operation, payload).expect("the module answers")
    }

    pub fn validate(&self, request: &Value, settings: &Value, lookup: Lookup) -> Value {
        let payload = json!({"request": request, "settings": settings}).to_string();
        serde_json::from_slice(&self.call("validate", payload.as_bytes(), lookup)).expect("the answer is JSON")
    }
}
