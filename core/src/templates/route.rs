//! The HTTPRoute of an Agent that has a `route`.

use serde_json::{Value, json};

use super::objects::object;
use crate::k8s::Kind;
use crate::spec::ResolvedAgent;

pub(super) fn of(agent: &ResolvedAgent<'_>) -> Option<Value> {
    let route = agent.spec.route.as_ref()?;
    let (namespace, gateway) = agent.profile.route_parent.as_ref()?.split_once('/')?;
    let mut object = object(Kind::HttpRoute, agent.name, Some(agent.namespace));
    // The API server's defaults are written out. It adds them within lists, which Argo CD would show as a difference.
    object["spec"] = json!({
        "parentRefs": [{"group": Kind::HttpRoute.group(), "kind": "Gateway", "name": gateway, "namespace": namespace}],
        "hostnames": [route.host],
        "rules": [{
            "matches": [{"path": {"type": "PathPrefix", "value": route.path.as_deref().unwrap_or("/")}}],
            "backendRefs": [{"group": "", "kind": "Service", "name": agent.name, "port": agent.profile.service_port.first(), "weight": 1}],
        }],
    });
    Some(object)
}
