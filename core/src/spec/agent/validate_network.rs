//! What an Agent's ports, route, tools and egress must be for anything to be rendered from them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::validate::fault_in_name;
use super::{NetworkAddress, ResolvedAgent, Route, Tool};
use crate::k8s::names::{self, Format};
use crate::k8s::network::host;
use crate::k8s::url;
use crate::secrets;
use crate::spec::check_labels;
use crate::spec::standard::PORT_NAME;
use crate::syntax::{FieldErrors, Path, show};

/// With more, the annotations that record them might not fit.
const MAX_ENTRIES: usize = 200;
const PORT_RANGE: &str = "must be from 1 to 65535";

const TOOL_NAME: Format = Format {
    holds: |name| name.len() <= 63 && (names::SERVICE.holds)(&name.to_ascii_lowercase().replace('_', "-")),
    allowed: "at most 63 letters, digits, `-` and `_`, starting with a letter",
};
const SCHEME: Format = Format {
    holds: |scheme| (names::SERVICE.holds)(&scheme.replace(['+', '.'], "-")),
    allowed: "a scheme without `://`, such as `https` or `redis`",
};
const TOOL_PATH: Format = Format {
    holds: |path| path.starts_with('/') && is_one_word(path),
    allowed: "a path that starts with `/`, such as `/mcp`",
};
/// What the Gateway API takes as a prefix, less its escapes.
const ROUTE_PATH: Format = Format {
    holds: |path| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-/._~!$&'()*+,;=:@".contains(&byte);
        path.starts_with('/')
            && path.len() <= 1024
            && path.bytes().all(is_plain)
            && !path.contains("//")
            && !path.split('/').any(|part| matches!(part, "." | ".."))
    },
    allowed: "a plain path that starts with `/`, such as `/support`",
};

fn is_one_word(text: &str) -> bool {
    text.len() <= 1024 && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

pub(super) fn check(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    check_ports(agent, errors);
    if let Some(route) = agent.spec.route.as_ref().filter(|_| agent.port.is_some()) {
        check_route(agent, route, errors);
    }
    for (field, count) in [("spec.tools", agent.spec.tools.len()), ("spec.egress", agent.spec.egress.len())] {
        errors.require(count <= MAX_ENTRIES, field, &format!("has more than {MAX_ENTRIES} entries"), "");
    }
    check_tools(agent, errors);
    check_egress(agent, errors);
}

fn check_ports(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    let Some(own) = agent.port else { return };
    let mut taken = BTreeMap::new();
    taken.insert(agent.profile.service_port.first(), "the port at which its Service is called".to_owned());
    taken.insert(own, "the agent's own port".into());
    for (name, &number) in &agent.spec.ports {
        let path = Path::from("spec.ports").key(name);
        errors.require_format(&path, name, names::PORT_NAME);
        errors.require(name != PORT_NAME, &path, "is the name of the agent's own port", "use `spec.port`");
        errors.require(number > 0, &path, PORT_RANGE, "");
        if let Some(other) = taken.insert(number, format!("the port {} too", show(name))) {
            errors.add(path, format!("{number} is {other}"), "use another");
        }
    }
}

fn check_route(agent: &ResolvedAgent<'_>, route: &Route, errors: &mut FieldErrors) {
    errors.require_format("spec.route.host", &route.host, host::NAME);
    errors.require_each("spec.route.path", route.path.as_slice(), ROUTE_PATH);
    let help = "have the platform team set `routeParent` in the profile, as `namespace/name`";
    errors.require(agent.profile.route_parent.is_some(), "spec.route", "has no Gateway to attach to", help);
}

fn check_tools(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    let mut variables = BTreeSet::new();
    for (name, tool) in &agent.spec.tools {
        let path = Path::from("spec.tools").key(name);
        errors.require_format(&path, name, TOOL_NAME);
        errors.append(faults_in_tool(agent, tool, &agent.spec_json["tools"][name]).below(&path));

        let Some(variable) = tool.variable_for(name).filter(|_| (TOOL_NAME.holds)(name)) else { continue };
        let path = if tool.variable.is_some() { path.key("variable") } else { path };
        let is_taken = agent.spec.config.contains_key(&variable) || agent.spec.secrets.contains_key(&variable);
        if !(names::CONFIG_KEY.holds)(&variable) {
            errors.require_format(path, &variable, names::CONFIG_KEY);
        } else if is_taken || fault_in_name(agent, &variable).is_some() || !variables.insert(variable.clone()) {
            let message = format!("would set {}, which the agent has already", show(&variable));
            errors.add(path, message, "remove the other, or give this tool another `variable`");
        }
    }
}

/// `written` is the same tool as JSON.
fn faults_in_tool(agent: &ResolvedAgent<'_>, tool: &Tool, written: &Value) -> FieldErrors {
    let mut errors = FieldErrors::default();
    match (&tool.service, &tool.url) {
        (None, None) => drop(errors.add(Path::default(), "has no address", "give it a `service` or a `url`")),
        (Some(service), None) => errors.require_format("service", service, names::LABEL),
        (_, Some(url)) => {
            for key in Tool::SERVICE_KEYS.into_iter().filter(|key| !written[*key].is_null()) {
                errors.add(key, "does not go with `url`", "keep one: `url` is the whole address");
            }
            if let Some((message, help)) = fault_in_url(agent, url) {
                errors.add("url", message, help);
            }
        }
    }
    errors.require_each("namespace", tool.namespace.as_slice(), names::LABEL);
    errors.require_each("scheme", tool.scheme.as_slice(), SCHEME);
    let has_port = tool.port.is_some() || tool.scheme.as_deref().is_none_or(|scheme| url::usual_port(scheme).is_some());
    errors.require(has_port || !errors.is_empty(), "port", "is required with this `scheme`", "give the Service's port");
    match &tool.path {
        Some(path)
            if secrets::in_text(&tool.url_from(agent.namespace, agent.profile)).is_some() && !path.is_empty() =>
        {
            errors.add("path", HOLDS_SECRET.0, HOLDS_SECRET.1);
        }
        path => errors.require_each("path", path.as_slice(), TOOL_PATH),
    }
    for (key, port) in [("port", tool.port), ("targetPort", tool.target_port)] {
        errors.require(port != Some(0), key, PORT_RANGE, "");
    }
    check_labels(&tool.pod_labels, &"podLabels".into(), &mut errors);
    if !matches!(tool.address(agent.namespace, agent.profile), None | Some(NetworkAddress::Service { .. })) {
        for key in ["podLabels", "targetPort"].into_iter().filter(|key| !written[*key].is_null()) {
            errors.add(key, "is for a tool in the cluster only", "remove it, or name the tool's `service`");
        }
    }
    errors
}

const HOLDS_SECRET: (&str, &str) = ("holds a credential", "name its key under `secrets`, and have the agent send it");

/// No message repeats the URL, which may hold a secret.
fn fault_in_url(agent: &ResolvedAgent<'_>, text: &str) -> Option<(&'static str, &'static str)> {
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    if rest.split('/').next().is_some_and(|authority| authority.contains('@')) || secrets::in_text(text).is_some() {
        return Some(HOLDS_SECRET);
    }
    // Some hosted MCP servers give each customer a URL that is the password. An id is seldom in both cases.
    let has_both_cases = |part: &str| part.contains(char::is_uppercase) && part.contains(char::is_lowercase);
    if rest.split('/').skip(1).any(|part| has_both_cases(part) && secrets::is_pasted_value(part)) {
        return Some((
            "seems to hold a token in its path",
            "put the whole URL under `secrets`, and its host under `egress`",
        ));
    }
    if !(SCHEME.holds)(&scheme.to_ascii_lowercase()) || !is_one_word(text) {
        return Some(("is no URL", "use one such as `https://docs.example.com/mcp`"));
    }
    let is_named = match NetworkAddress::of_url(text, agent.namespace, agent.profile) {
        None => return Some(("has no valid host and port", "write them as in `postgres://db.example.com:5432`")),
        Some(NetworkAddress::Outside { host, .. }) => (host::NAME.holds)(&host),
        Some(NetworkAddress::Service { name, namespace, .. }) => {
            [name, namespace].iter().all(|it| (names::LABEL.holds)(it))
        }
        Some(NetworkAddress::Loopback) => true,
    };
    (!is_named).then_some(("has no host name", "use a name such as `docs.example.com`, and no IP address or wildcard"))
}

fn check_egress(agent: &ResolvedAgent<'_>, errors: &mut FieldErrors) {
    for (index, entry) in agent.spec.egress.iter().enumerate() {
        let path = Path::from("spec.egress").index(index);
        let usual = "use a host such as `models.example.com`, `*.example.com` or `db.example.com:5432`";
        let (message, help) = match NetworkAddress::of_egress(entry, agent.namespace, agent.profile) {
            // It is not repeated, since it may hold a secret.
            _ if entry.contains(['/', '@']) || secrets::in_text(entry).is_some() => {
                ("is more than a host".into(), usual)
            }
            Some(NetworkAddress::Outside { host, .. }) if host::is_pattern(&host) => continue,
            Some(NetworkAddress::Service { name, .. }) if (names::LABEL.holds)(&name) => {
                (format!("{} is in the cluster", show(entry)), "name its Service under `tools`")
            }
            _ => (format!("{} is no outside host's name", show(entry)), usual),
        };
        errors.add(path, message, help);
    }
}
