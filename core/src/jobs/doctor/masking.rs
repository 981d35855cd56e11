//! A program that fails may repeat its password, with no word beside it to give that away. Its configuration does.

use super::Checkup;
use crate::model::Object;
use crate::secrets::detect;
use crate::spec::Profile;
use crate::syntax::Node;
use crate::verdict::Masks;

/// Hides the secrets that stand in a ConfigMap or in a variable of one of the objects, wherever a diagnosis quotes them.
pub(super) fn hide_configured_secrets(checkup: &mut Checkup, objects: &[Object<'_>], profile: &Profile) {
    if checkup.is_healthy() {
        return;
    }
    let name_of = |value: Node<'_>| match (value.parent().parent().key(), value.parent().key(), value.key()) {
        ("env", _, "value") => Some(value.parent().name().to_owned()),
        (_, "data", key) => Some(key.to_owned()),
        _ => None,
    };
    let is_secret = |value: &Node<'_>| {
        name_of(*value).is_some_and(|name| detect(&name, value.text(), &profile.harmless_keys).is_some())
    };
    let values = objects.iter().flat_map(|object| object.root.descendants()).filter(is_secret);
    let masks = Masks::new(values.map(|value| value.text().trim().to_owned()));

    let of_agents = checkup.agents.iter_mut().flat_map(|agent| &mut agent.diagnoses);
    for diagnosis in checkup.platform.iter_mut().chain(of_agents) {
        for text in diagnosis.evidence.iter_mut().chain([&mut diagnosis.symptom, &mut diagnosis.explanation]) {
            *text = masks.hide(std::mem::take(text));
        }
    }
}
