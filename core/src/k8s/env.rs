//! The `$(VAR)` references that the kubelet expands in `env` values.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment<'a> {
    Text(&'a str),
    Variable(&'a str),
}

/// Splits a value into text and references. `$$` is one `$`.
pub(crate) fn parts(mut rest: &str) -> impl Iterator<Item = Segment<'_>> {
    // Searching for a `)` that is not there, once for each `$(`, would take quadratic time.
    let mut closable = true;
    std::iter::from_fn(move || {
        let close = if closable && rest.starts_with("$(") { rest.find(')') } else { None };
        closable &= close.is_some() || !rest.starts_with("$(");
        let (part, length) = match close {
            _ if rest.is_empty() => return None,
            Some(close) => (Segment::Variable(&rest[2..close]), close + 1),
            None if rest.starts_with("$$") => (Segment::Text("$"), 2),
            None => {
                let length = rest.bytes().skip(1).position(|byte| byte == b'$').map_or(rest.len(), |at| at + 1);
                (Segment::Text(&rest[..length]), length)
            }
        };
        rest = &rest[length..];
        Some(part)
    })
}

pub(crate) fn variables(value: &str) -> impl Iterator<Item = &str> {
    parts(value).filter_map(|part| if let Segment::Variable(name) = part { Some(name) } else { None })
}

#[cfg(test)]
mod tests {
    use super::Segment::{Text, Variable};

    #[test]
    fn splits_as_the_kubelet_does() {
        let parts: Vec<_> = super::parts("é$(A)$$(B)$x$(C").collect();
        assert_eq!(parts, [Text("é"), Variable("A"), Text("$"), Text("(B)"), Text("$x"), Text("$(C")]);
    }
}
