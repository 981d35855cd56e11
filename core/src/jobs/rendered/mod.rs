//! Rendered files that are committed: whether they are still true, and how to write them again without losing anything.

mod folder;
pub(super) mod stale;

pub use folder::{FolderError, FolderPlan, ObjectChange, is_rendered_path, plan_folder};
use serde_json::Value;

use crate::k8s::Kind;
use crate::spec::standard::{OTEL_SERVICE_NAME, config_name, files_name};
use crate::templates::files::{AUTOSCALE_NOTE, FILES_NOTE};
use crate::templates::objects::kind_of;

/// Its API group, its kind and its name.
fn identity(object: &Value) -> (&str, &str, &str) {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    (Kind::group_of(text("/apiVersion")), text("/kind"), text("/metadata/name"))
}

/// Whether some spec of the Agent `name` made the object, whose document has this `text`.
///
/// People add an autoscaler or a budget of the agent's name themselves, so those count only with the comment that rendering gives them.
/// A workload of that name, such as a backup, counts only with the agent's telemetry.
fn was_rendered_for(name: &str, object: &Value, text: &str) -> bool {
    let (_, _, own) = identity(object);
    match kind_of(object) {
        Some(Kind::Deployment | Kind::StatefulSet | Kind::CronJob) => own == name && text.contains(OTEL_SERVICE_NAME),
        Some(Kind::Service) => own == name || own.strip_suffix("-headless") == Some(name),
        Some(Kind::ConfigMap) => own == config_name(name) || (own == files_name(name) && text.contains(FILES_NOTE)),
        Some(Kind::HorizontalPodAutoscaler | Kind::PodDisruptionBudget) => own == name && text.contains(AUTOSCALE_NOTE),
        _ => false,
    }
}
