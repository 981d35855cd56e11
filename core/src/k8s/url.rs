//! Just enough of URLs to compare cluster addresses. The `url` crate and its Unicode tables would double the policy.

pub(crate) struct Url<'a> {
    pub scheme: &'a str,
    pub host: &'a str,
    /// `None` for the scheme's own port, written out or not.
    port: Option<&'a str>,
    /// Path, query and fragment, less a closing `/`.
    rest: &'a str,
    has_user: bool,
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (scheme, after) = text.split_once("://")?;
        let usual_port =
            [("http", "80"), ("https", "443")].into_iter().find(|(name, _)| scheme.eq_ignore_ascii_case(name))?.1;
        let (authority, rest) = after.split_at(after.find(['/', '?', '#', '\\']).unwrap_or(after.len()));
        let address = authority.rsplit('@').next().unwrap_or(authority);
        let (host, port) = address.split_once(':').map_or((address, None), |(host, port)| (host, Some(port)));
        (!host.is_empty()).then(|| Self {
            scheme,
            host,
            port: port.filter(|port| *port != usual_port),
            rest: rest.strip_suffix('/').unwrap_or(rest),
            has_user: address.len() < authority.len(),
        })
    }
}

/// Whether two URLs are one address, a closing `/`, the usual port and the host's case aside.
pub(crate) fn same(a: &str, b: &str) -> bool {
    Url::parse(a).zip(Url::parse(b)).is_some_and(|(a, b)| {
        a.scheme.eq_ignore_ascii_case(b.scheme)
            && a.host.eq_ignore_ascii_case(b.host)
            && (a.port, a.rest, a.has_user) == (b.port, b.rest, b.has_user)
    })
}

/// The host, which names a wrong URL in a fingerprint without giving away a password in it.
pub(crate) fn host(text: &str) -> &str {
    Url::parse(text).map_or("", |url| url.host)
}
