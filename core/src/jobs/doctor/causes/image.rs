//! An image cannot be pulled.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::pod::ContainerView;
use crate::jobs::doctor::words::{Meaning, UNREACHABLE, meaning_of};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::spec::standard::NO_REGISTRY;
use crate::syntax::show;

const WAITING: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

/// In the words of the kubelet, containerd and CRI-O. The first that fits holds, since many also end in "not found".
const MEANINGS: &[Meaning] = &[
    Meaning {
        signs: &["invalid reference format", "couldn't parse image"],
        explanation: "that is no valid name of an image",
        advice: "correct `image`; a pipeline may have left a variable in it",
    },
    Meaning {
        signs: &["pull policy of Never"],
        explanation: "it is not on the node, and `imagePullPolicy` is `Never`",
        advice: "load it onto the node, or take `imagePullPolicy` out",
    },
    Meaning {
        signs: &["no match for platform", "no image found in", "no matching manifest for"],
        explanation: "it is not built for the node's architecture",
        advice: "build it for that platform too, or select other nodes with `kubernetes.io/arch`",
    },
    Meaning {
        signs: &["toomanyrequests", "429 Too Many Requests", "pull QPS exceeded"],
        explanation: "too many pulls were asked for",
        advice: "pull with a login, or from a mirror of your own",
    },
    Meaning {
        signs: &["no space left on device"],
        explanation: "the node's disk is full",
        advice: "give the nodes larger disks",
    },
    Meaning {
        signs: &["Source image rejected", "SignatureValidationFailed"],
        explanation: "the node's policy on signatures rejects it",
        advice: "sign the image as that policy asks",
    },
    // A runtime that is told "not found" with a login tries again without, and reports both answers.
    Meaning {
        signs: &["code = NotFound", "manifest unknown", "name unknown", ": not found"],
        explanation: "the registry has no such image or tag",
        advice: "push it, or correct `image`",
    },
    REFUSED,
    Meaning {
        signs: &["x509:", "HTTP response to HTTPS client"],
        explanation: "the node does not trust the registry's certificate",
        advice: "give the nodes the registry's CA, or the registry a certificate that they trust",
    },
    Meaning {
        signs: UNREACHABLE,
        explanation: "the node cannot reach the registry",
        advice: "check the registry's name, and the nodes' DNS, proxy and firewall",
    },
];

const REFUSED: Meaning = Meaning {
    signs: &[
        "unauthorized",
        "403 Forbidden",
        "denied",
        "authorization failed",
        "authentication required",
        "no basic auth",
    ],
    explanation: "the registry refuses the node, or hides that there is no such repository",
    advice: "check the name; then let the nodes' identity pull from the registry, or name a login in `imagePullSecrets`",
};

const UNNAMED: Meaning = Meaning {
    signs: &[],
    explanation: "no registry was named for it",
    advice: "set the Agent's `image`, or the profile's `imageRegistry`",
};

const UNEXPLAINED: Meaning = Meaning {
    signs: &[],
    explanation: "the kubelet gave no reason that plimsoll knows",
    advice: "check the name and the tag, and that the nodes may pull from the registry",
};

pub(super) fn check<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    if !WAITING.contains(&container.waiting_reason()) {
        return None;
    }
    let image = container.spec.get("image").text();
    // An image's own name may have a word such as "denied" in it.
    let meaning = |message: &str| meaning_of(&message.replace(image, ""), MEANINGS);
    // An older kubelet keeps the reason only in an event, once it backs off.
    let by_status = meaning(container.waiting_message());
    let mut events = container.events("Failed").filter(|event| event.message.contains(image));
    let event = events.find(|event| by_status.is_none() && !event.message.starts_with("Error: "));
    let unnamed = image.starts_with(NO_REGISTRY).then_some(&UNNAMED);
    let found = unnamed.or(by_status).or_else(|| meaning(event?.message)).unwrap_or(&UNEXPLAINED);
    let explanation = format!("the image cannot be pulled: {}", found.explanation);
    let symptom = format!("{}, with the image {}", container.pod.symptom(), show(image));
    // The kubelet warns of a missing login even where the registry wants none.
    let may_need_login = [REFUSED.signs, UNEXPLAINED.signs].contains(&found.signs) && unnamed.is_none();
    let no_login = container.pod.event(&["FailedToRetrieveImagePullSecret"]).filter(|_| may_need_login);
    let advice = if no_login.is_some() {
        "create the Secret that `imagePullSecrets` names, in this namespace"
    } else {
        found.advice
    };
    let diagnosis =
        Diagnosis::new(CauseId::ImagePull, explanation, advice).seen_as(symptom).citing(container.cite_waiting());
    Some(event.into_iter().chain(&no_login).map(|event| case.cluster.cite(event)).fold(diagnosis, Diagnosis::citing))
}
