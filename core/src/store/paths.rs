//! Paths as text, with `/` between folders and none at the end. No disk is asked.

/// `None` if `relative` is absolute, or leads above the root.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut joined = folder.to_owned();
    for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => joined.truncate(joined.rfind('/')?),
            _ => joined.extend(["/", part]),
        }
    }
    Some(joined)
}

/// Without `.`, and with `..` only at the start.
pub(crate) fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    [if path.starts_with('/') { "/" } else { "" }, &parts.join("/")].concat()
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A folder, and each above it up to the root, which is empty.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

pub(crate) fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// The rest of `path` below `folder`, which is empty for the folder itself.
pub(crate) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `path` is in the folder of `file`, at any depth.
pub(crate) fn is_beside_or_below(path: &str, file: &str) -> bool {
    let folder = parent(file);
    folder.is_empty() || below(path, folder).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_without_leaving_the_root() {
        assert_eq!(join("/a/b", "./../c//d/").as_deref(), Some("/a/c/d"));
        assert_eq!([join("/a", "../../etc"), join("/a", "/etc")], [None, None]);
        assert_eq!([below("/a/b", "/a"), below("/a", "/a"), below("/ab", "/a")], [Some("b"), Some(""), None]);
    }
}
