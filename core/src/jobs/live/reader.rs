//! Carries out a plan: first what shows where the agents are, and then what lies beside them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::plan::{Extent, Need};
use super::server::ServedGroups;
use super::snapshot::{Coordinates, Reading};
use super::{ApiFailure, ApiServer, ReadPlan, Snapshot, WhyUnread};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// Reads what the plan names. A resource that cannot be read is a gap in the snapshot.
///
/// # Errors
/// The first request failed, so the cluster cannot be read at all.
pub fn read(plan: &ReadPlan<'_>, server: &dyn ApiServer) -> Result<Snapshot, ApiFailure> {
    let groups = ServedGroups::ask(server)?;
    let mut reader = ClusterReader { plan, server, groups: &groups, snapshot: Snapshot::default() };
    reader.snapshot.namespaces.clone_from(&plan.namespaces);
    let (search, rest): (Vec<_>, Vec<_>) = plan.needs.iter().partition(|need| need.extent == Extent::Search);
    if plan.searches_cluster {
        reader.read_all(&search, None);
        reader.snapshot.is_search_partial = !search.iter().all(|need| reader.snapshot.knows_all(&need.resource, ""));
        reader.snapshot.add_namespaces_of_agents(plan.profile);
        reader.read_all(&rest, reader.only_namespace().as_deref());
    } else {
        reader.read_all(&[search, rest].concat(), reader.only_namespace().as_deref());
    }
    Ok(reader.snapshot)
}

struct ClusterReader<'a> {
    plan: &'a ReadPlan<'a>,
    server: &'a dyn ApiServer,
    groups: &'a ServedGroups,
    snapshot: Snapshot,
}

#[derive(Clone)]
struct ApiRequest<'a> {
    need: &'a Need,
    at: Coordinates,
    /// The version to ask for, and then those to try if it does not have the resource.
    versions: Vec<&'a str>,
}

impl<'a> ClusterReader<'a> {
    /// Several namespaces are read by one list of the whole cluster, so that an agent with its own costs no request.
    fn only_namespace(&self) -> Option<String> {
        if let [only] = &self.snapshot.namespaces[..] { Some(only.clone()) } else { None }
    }

    /// `namespace` is for the needs that name none. `None` is the whole cluster.
    fn read_all(&mut self, needs: &[&'a Need], namespace: Option<&str>) {
        let mut requests: Vec<_> = needs.iter().map(|need| self.request(need, namespace)).collect();
        while !requests.is_empty() {
            requests.retain(|request| self.is_worth_sending(request));
            let paths: Vec<_> = requests.iter().map(ApiRequest::path).collect();
            let answers = requests.into_iter().zip(self.server.get(&paths));
            requests = answers.flat_map(|(request, answer)| self.take(request, answer)).collect();
        }
    }

    fn request(&self, need: &'a Need, namespace: Option<&str>) -> ApiRequest<'a> {
        let (namespace, name) = match &need.extent {
            Extent::Search | Extent::BesideAgents => (namespace, None),
            Extent::TheirNamespaces => (None, namespace.map(String::from)),
            Extent::Namespace(namespace) => (Some(&**namespace), None),
            Extent::Object { namespace, name } => (Some(&**namespace), Some(name.clone())),
        };
        let namespace = namespace.filter(|_| need.resource.is_namespaced).map(String::from);
        let at = Coordinates { resource: need.resource.clone(), namespace, name };
        ApiRequest { need, at, versions: self.groups.versions_of(&need.resource) }
    }

    /// Notes why, if it is not.
    fn is_worth_sending(&mut self, request: &ApiRequest<'_>) -> bool {
        let why = if request.at.resource.is_secrets() {
            WhyUnread::Secret
        } else if request.versions.is_empty() {
            WhyUnread::NotInstalled
        } else {
            return true;
        };
        self.note(Coordinates { namespace: None, name: None, ..request.at.clone() }, Some(why));
        false
    }

    /// Stores an answer, and gives the requests to make in its place.
    fn take(&mut self, mut request: ApiRequest<'a>, answer: Result<String, ApiFailure>) -> Vec<ApiRequest<'a>> {
        let why = match answer {
            Ok(body) => self.snapshot.add_answer(&request.at, request.versions[0], &body).err(),
            Err(ApiFailure::NotFound) if request.versions.len() > 1 => {
                request.versions.remove(0);
                return vec![request];
            }
            Err(ApiFailure::NotFound) if request.at.name.is_some() => None,
            Err(ApiFailure::NotFound) => Some(WhyUnread::NotInstalled),
            Err(ApiFailure::Forbidden) => Some(WhyUnread::Forbidden(request.at.permission())),
            Err(failure) => Some(WhyUnread::Unreachable(failure.to_string())),
        };
        let is_too_wide = matches!(why, Some(WhyUnread::Forbidden(_)))
            && (request.at.resource.is_namespaced || request.need.extent == Extent::TheirNamespaces)
            && (request.at.namespace.is_none() && request.at.name.is_none());
        self.note(request.at, why);
        let narrower = self.plan.namespaces.iter().filter(|_| is_too_wide);
        narrower.map(|namespace| self.request(request.need, Some(namespace))).collect()
    }

    fn note(&mut self, at: Coordinates, why: Option<WhyUnread>) {
        self.snapshot.readings.push(Reading { at, why });
    }
}

impl ApiRequest<'_> {
    fn path(&self) -> String {
        let Coordinates { resource, namespace, name } = &self.at;
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        let root = if resource.group.is_empty() { "api" } else { "apis" };
        let mut path = format!("/{root}/{}", resource.api_version(self.versions[0]));
        path.extend(namespace.iter().map(|namespace| format!("/namespaces/{}", escaped(namespace))));
        path += &format!("/{}", escaped(&resource.plural));
        path.extend(name.iter().map(|name| format!("/{}", escaped(name))));
        path.extend(self.need.selector.map(|selector| format!("?labelSelector={}", escaped(selector))));
        path
    }
}
