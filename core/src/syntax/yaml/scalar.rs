//! What kubectl makes of an unquoted scalar. It follows YAML 1.1, so `yes` is a boolean and `0644` is octal.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::error::{SyntaxError, error};
use crate::syntax::{Shape, Span};

/// What `!!` stands for.
const STANDARD_TAG: &str = "tag:yaml.org,2002:";

pub(crate) fn resolve(text: &str) -> Shape {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Shape::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Shape::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Shape::Bool(false),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            number(text).unwrap_or(Shape::String)
        }
        _ => Shape::String,
    }
}

/// A tag that kubectl does not know makes a string.
pub(super) fn resolve_tagged<'a>(tag: &str, text: &'a str, span: Span) -> Result<(Shape, Cow<'a, str>), SyntaxError> {
    match (tag.strip_prefix(STANDARD_TAG).unwrap_or_default(), resolve(text)) {
        ("int" | "float", shape @ Shape::Int(_))
        | ("float", shape @ Shape::Float(_))
        | ("bool", shape @ Shape::Bool(_))
        | ("null", shape @ Shape::Null) => Ok((shape, text.into())),
        (name @ ("int" | "float" | "bool" | "null"), _) => {
            error(span, format!("the value is no `!!{name}`"), "remove the tag")
        }
        ("binary", _) => match BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok((Shape::String, String::from_utf8_lossy(&bytes).into_owned().into())),
            Err(_) => error(span, "a `!!binary` value is not base64", "remove the tag"),
        },
        _ => Ok((Shape::String, text.into())),
    }
}

/// Whether `<<` with this tag is still a merge.
pub(super) fn allows_merge(tag: &str) -> bool {
    tag == "!" || tag.strip_prefix(STANDARD_TAG) == Some("merge")
}

fn number(text: &str) -> Option<Shape> {
    if matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF")
        || matches!(text, ".nan" | ".NaN" | ".NAN")
    {
        return Some(Shape::Float(f64::INFINITY));
    }
    if text.starts_with("._") {
        return None;
    }
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if let Some(value) = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+')) {
        let value = if text.starts_with('-') { -i128::from(value) } else { value.into() };
        return Some(value.try_into().map_or(Shape::Float(value as f64), Shape::Int));
    }
    // Rust also reads `inf` and `nan`, and makes infinity of what is too large. To kubectl those are strings.
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    // kubectl sends JSON, where `1.0` has become `1`.
    Some(if value.fract() == 0.0 && value.abs() < 9e18 { Shape::Int(value as i64) } else { Shape::Float(value) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_scalars_as_kubectl_does() {
        for (text, value) in
            [("0644", 420), ("0o644", 420), ("-0x1F", -31), ("0b11", 3), ("08", 8), ("1_000", 1000), ("1e3", 1000)]
        {
            assert_eq!(resolve(text), Shape::Int(value), "{text}");
        }
        assert_eq!(resolve("1.10"), Shape::Float(1.1));
        assert_eq!(resolve("1234e56"), Shape::Float(1234e56));
        assert_eq!(resolve("OFF"), Shape::Bool(false));
        for text in ["yEs", "1:30", "2024-08-01", "1.0.0", "_1", "._5", "0b", "0o8", "1e400", "-inf", "+", ".", "500m"]
        {
            assert_eq!(resolve(text), Shape::String, "{text}");
        }
    }

    #[test]
    fn only_finite_decimals_are_numbers() {
        assert_eq!(
            ["+01.50", "-.5", "2.5e+2"].map(number),
            [Shape::Float(1.5), Shape::Float(-0.5), Shape::Int(250)].map(Some)
        );
        for text in ["inf", "+inf", "-Infinity", "nan", "+NaN", "1e999", ".", "1e", "1.2.3"] {
            assert_eq!(number(text), None, "{text}");
        }
    }
}
