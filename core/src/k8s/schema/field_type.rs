//! The type of a field, for those who have its path and no object.

use serde_json::Value;

use super::table::{Property, Struct, TABLE, Type};
use crate::k8s::quantity;
use crate::syntax::{json_text, one_of};

#[derive(Clone, Copy)]
pub(crate) struct SchemaType {
    kind: TypeKind,
    /// The values that its field is limited to, if it is.
    choices: &'static [&'static str],
}

#[derive(Clone, Copy)]
enum TypeKind {
    Struct(&'static Struct),
    Other(&'static Type),
}

impl SchemaType {
    pub const STRING: Self = Self { kind: TypeKind::Other(&Type::String), choices: &[] };
    /// Of a field that the table does not describe.
    pub const ANY: Self = Self { kind: TypeKind::Other(&Type::Any), choices: &[] };

    /// The type with this name in Kubernetes' API, such as `PodSpec`.
    pub fn of(name: &str) -> Self {
        let position = TABLE.positions.get(name);
        position.map_or(Self::ANY, |&position| Self { kind: TypeKind::Struct(&TABLE.structs[position]), choices: &[] })
    }

    fn new(kind: &'static Type, choices: &'static [&'static str]) -> Self {
        let kind = if let Type::Struct(position) = kind {
            TypeKind::Struct(&TABLE.structs[*position])
        } else {
            TypeKind::Other(kind)
        };
        Self { kind, choices }
    }

    fn of_field(field: &'static Property) -> Self {
        Self::new(&field.kind, &field.choices)
    }

    /// The type of what stands under a key, if anything can.
    pub fn field(self, key: &str) -> Option<Self> {
        match self.kind {
            TypeKind::Struct(owner) => owner.field(key).map(Self::of_field),
            TypeKind::Other(Type::Map(inner)) => Some(Self::new(inner, self.choices)),
            TypeKind::Other(Type::Any) => Some(self),
            TypeKind::Other(_) => None,
        }
    }

    /// The type of a list's items, or of the values under free keys.
    pub fn child(self) -> Option<Self> {
        match self.kind {
            TypeKind::Other(Type::List(inner) | Type::Map(inner)) => Some(Self::new(inner, self.choices)),
            TypeKind::Other(Type::Any) => Some(self),
            _ => None,
        }
    }

    /// The names of its fields, if it has fixed ones.
    pub fn keys(self) -> Vec<&'static str> {
        let TypeKind::Struct(owner) = self.kind else { return Vec::new() };
        owner.fields.iter().map(|field| field.name).collect()
    }

    pub fn is_list(self) -> bool {
        matches!(self.kind, TypeKind::Other(Type::List(_) | Type::Any))
    }

    /// Whether its values are stored as the text that was written.
    pub fn is_text(self) -> bool {
        matches!(self.kind, TypeKind::Other(Type::String | Type::Bytes | Type::Time | Type::IntOrString | Type::Any))
    }

    /// Whether it is a string with no fixed choices.
    pub fn is_plain_string(self) -> bool {
        matches!(self.kind, TypeKind::Other(Type::String)) && self.choices.is_empty()
    }

    /// Whether a value of it can be a number or a quantity, be that in a string.
    pub fn may_be_number(self) -> bool {
        match self.kind {
            TypeKind::Other(Type::Int32 | Type::Int64 | Type::IntOrString | Type::Quantity | Type::Any) => true,
            _ => self.is_plain_string(),
        }
    }

    pub fn choices(self) -> &'static [&'static str] {
        if self.child().is_some() { &[] } else { self.choices }
    }

    /// Whether a field of this type can have the value.
    pub fn admits(self, value: &Value) -> bool {
        let admits_entry = |(key, value): (&String, &Value)| self.field(key).is_some_and(|field| field.admits(value));
        match (self.kind, value) {
            (TypeKind::Other(Type::Any), _) => !value.is_null(),
            (TypeKind::Struct(_) | TypeKind::Other(Type::Map(_)), Value::Object(map)) => map.iter().all(admits_entry),
            (TypeKind::Other(Type::List(_)), Value::Array(items)) => {
                items.iter().all(|item| self.child().is_some_and(|child| child.admits(item)))
            }
            (TypeKind::Other(Type::Quantity), Value::String(_) | Value::Number(_)) => {
                quantity::parse_number(&json_text(value)).is_some()
            }
            (TypeKind::Other(Type::Int32 | Type::Int64 | Type::IntOrString), Value::Number(number)) => number.is_i64(),
            (TypeKind::Other(Type::Boolean), Value::Bool(_)) => true,
            (_, Value::String(text)) => self.is_text() && (self.choices.is_empty() || self.choices.contains(&&**text)),
            _ => false,
        }
    }

    /// What a field of this type is, worded to follow "is".
    pub fn describe(self) -> String {
        let name = match self.kind {
            _ if !self.choices().is_empty() => return one_of(self.choices),
            TypeKind::Other(Type::List(_)) => {
                return format!("a list, each of whose items is {}", self.child().unwrap_or(Self::ANY).describe());
            }
            TypeKind::Struct(owner) => return format!("a mapping with the fields of a {}", owner.name),
            TypeKind::Other(Type::Map(_) | Type::Struct(_)) => "a mapping",
            TypeKind::Other(Type::String | Type::Bytes | Type::Time) => "a string",
            TypeKind::Other(Type::Boolean) => "`true` or `false`, without quotes",
            TypeKind::Other(Type::Int32 | Type::Int64) => "a whole number, without quotes",
            TypeKind::Other(Type::IntOrString) => "a whole number or a string",
            TypeKind::Other(Type::Quantity) => "a quantity such as `250m` or `2Gi`",
            TypeKind::Other(Type::Any) => "any value but null",
        };
        name.into()
    }
}
