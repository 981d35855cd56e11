//! One key of the profile as a field. The profile's text is the only state: a field reads it, and writes one key of it.

use std::rc::Rc;

use plimsoll_core::form::parse_yaml;
use plimsoll_core::keys::DocumentKey;
use plimsoll_core::profile_text::{NotEdited, has_comments, set_key, written_keys};
use plimsoll_core::{Invalid, credentials, to_yaml};
use serde_json::Value;
use yew::prelude::*;

use crate::host;
use crate::store::{self, Cause};
use crate::ui::widgets::{Select, on, prose, typed};

/// Makes a change to the profile's text one step of the history.
pub fn edit_text(cause: Cause<'_>, change: impl FnOnce(&str) -> Result<String, NotEdited>) -> Result<(), NotEdited> {
    let text = change(&store::current().in_force.written)?;
    store::edit(cause, |draft| draft.profile = Some(text.into()));
    Ok(())
}

/// Likewise for a button or a list, which has no place of its own to say what went wrong.
pub fn act(cause: Cause<'_>, change: impl FnOnce(&str) -> Result<String, NotEdited>) {
    if let Err(reason) = edit_text(cause, change) {
        host::store().say(&format!("The profile is as it was: {reason}."));
    }
}

/// How a value is typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Text,
    Number,
    /// With commas between the items.
    List,
    /// Likewise, but a single item stands by itself.
    OneOrMore,
    /// Likewise, of whole numbers.
    Numbers,
    OneOrMoreNumbers,
    Yaml,
}

impl Notation {
    /// A value that its key's usual notation cannot hold is typed as YAML.
    fn of(key: &DocumentKey, has_parts: bool, value: &Value) -> Self {
        let is_plain = |value: &Value| value.as_str().is_some_and(|text| !text.contains([',', '\n']));
        match (key.type_name.as_str(), value) {
            (_, Value::Object(_)) => Self::Yaml,
            ("list of integers", _) => Self::Numbers,
            ("integer or list", _) => Self::OneOrMoreNumbers,
            (_, Value::Array(items)) if !items.iter().all(is_plain) => Self::Yaml,
            ("string", _) => Self::Text,
            ("integer", _) => Self::Number,
            ("string or list" | "string, list or mapping", Value::Array(_)) => Self::List,
            ("string or list" | "string, list or mapping", _) => Self::OneOrMore,
            ("list", _) if !has_parts => Self::List,
            _ => Self::Yaml,
        }
    }

    pub fn write(self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) if self != Self::Yaml && !items.is_empty() => {
                items.iter().map(|item| self.write(item)).collect::<Vec<_>>().join(", ")
            }
            other => to_yaml(other).trim_end().into(),
        }
    }

    pub fn read(self, text: &str) -> Result<Value, Invalid> {
        let items = || text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect::<Vec<_>>();
        let number = |text: &str| text.parse::<i64>().map_or(text.into(), Value::from);
        Ok(match (self, text.trim()) {
            (_, "") => Value::Null,
            (Self::List | Self::Numbers, "[]") => Value::Array(Vec::new()),
            (Self::Yaml, _) => match credentials(text) {
                pasted if pasted.0.is_empty() => parse_yaml(text)?,
                pasted => return Err(pasted),
            },
            (Self::Number, text) => number(text),
            (Self::OneOrMoreNumbers, _) if items().len() == 1 => number(items()[0]),
            (Self::Numbers | Self::OneOrMoreNumbers, _) => items().into_iter().map(number).collect(),
            (Self::OneOrMore, _) if items().len() == 1 => items()[0].into(),
            (Self::List | Self::OneOrMore, _) => items().into(),
            (Self::Text, text) => text.into(),
        })
    }
}

#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    pub path: Rc<[String]>,
    pub label: AttrValue,
    /// As it is written. Null if it is not.
    pub value: Value,
    pub notation: Notation,
    /// What holds while it is not written.
    #[prop_or_default]
    pub default: Value,
    /// Empty unless it takes one of a fixed list.
    #[prop_or_default]
    pub choices: Vec<Value>,
    #[prop_or_default]
    pub about: AttrValue,
    #[prop_or_default]
    pub faults: Vec<String>,
    #[prop_or_default]
    pub is_half: bool,
}

/// What the form's fields are drawn from.
pub struct Written<'a> {
    pub keys: &'a Value,
    pub problems: &'a Invalid,
}

impl Written<'_> {
    pub fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(self.keys, |value, key| &value[key])
    }

    /// The problems at a key, or below it.
    pub fn faults(&self, path: &str) -> Vec<String> {
        let below = |other: &str| {
            other.strip_prefix(path).filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).is_some()
        };
        self.problems.0.iter().filter(|problem| below(&problem.path)).map(|problem| problem.message.clone()).collect()
    }

    pub fn field(&self, path: &[&str], label: &str) -> Props {
        Props {
            path: path.iter().map(|&key| key.into()).collect(),
            label: label.to_owned().into(),
            value: self.at(path).clone(),
            notation: Notation::Text,
            default: Value::Null,
            choices: Vec::new(),
            about: AttrValue::default(),
            faults: self.faults(&path.join(".")),
            is_half: false,
        }
    }

    /// `has_parts` says whether the table has keys below this one.
    pub fn key(&self, key: &DocumentKey, has_parts: bool) -> Html {
        let field = self.field(&key.path.split('.').collect::<Vec<_>>(), &key.path);
        let choices = match key.type_name.as_str() {
            "boolean" => vec![true.into(), false.into()],
            _ => key.choices.iter().map(|choice| choice.as_str().into()).collect(),
        };
        let (notation, about) = (Notation::of(key, has_parts, &field.value), key.description.clone().into());
        html!(<Key ..Props { notation, default: key.default.clone(), choices, about, ..field } />)
    }
}

/// A run of typing in one field. It is one change to the profile as that was before, so the values that it passes
/// through on the way move no comment and leave nothing behind.
struct Typing {
    text: String,
    refusal: Option<String>,
    /// The profile's text before the run, and now.
    before: Rc<str>,
    after: Rc<str>,
    /// The key's now. That may be less than was typed, since a key that has no value yet is not written.
    value: Value,
}

impl Typing {
    fn apply(text: String, last: Option<&Self>, props: &Props, topic: &str) -> Self {
        let now = store::current().in_force.written;
        let before = last.filter(|last| last.after == now).map_or(now.clone(), |last| last.before.clone());
        let path: Vec<_> = props.path.iter().map(String::as_str).collect();
        let edited = match props.notation.read(&text) {
            Ok(_) if props.notation == Notation::Yaml && has_comments(&text) => {
                Err("This box keeps no comments. Write them in the YAML.".into())
            }
            Ok(value) => set_key(&before, &path, &value).map_err(|reason| reason.to_string()),
            Err(invalid) => Err(invalid.to_string()),
        };
        let after = edited.as_deref().map_or(before.clone(), Rc::from);
        if after != now {
            store::edit(Cause::Typing(topic), |draft| draft.profile = Some(after.clone()));
        }
        let value = written_keys(&after).map(|keys| path.iter().fold(&keys, |value, key| &value[key]).clone());
        Self { text, refusal: edited.err(), before, after, value: value.unwrap_or_else(|| props.value.clone()) }
    }
}

#[component]
pub fn Key(props: &Props) -> Html {
    let Props { path, label, value, notation, default, choices, about, faults, is_half } = props;
    let typing = use_state(|| None::<Typing>);
    // What was typed stays as it was typed, for as long as the key has the value that this left it with.
    let (text, refusal) = match &*typing {
        Some(typing) if typing.value == *value => (typing.text.clone(), typing.refusal.clone()),
        _ => (notation.write(value), None),
    };
    let (id, about_id) = (format!("key:{}", path.join(".")), format!("key:{}:about", path.join(".")));
    let oninput = on({
        let (props, topic) = (props.clone(), id.clone());
        move |event: InputEvent| typing.set(Some(Typing::apply(typed(&event), typing.as_ref(), &props, &topic)))
    });
    let faults: Vec<_> = refusal.iter().chain(faults).collect();
    let (invalid, placeholder) = (
        (!faults.is_empty()).to_string(),
        Some(notation.write(default)).filter(|text| !["", "[]", "{}"].contains(&text.as_str())),
    );
    html! {
        <div class={classes!("field", is_half.then_some("half"))}>
            <label for={id.clone()}>{label}</label>
            if !choices.is_empty() {
                {select(props, &id)}
            } else if *notation == Notation::Yaml {
                <textarea {id} rows="2" value={text} placeholder="YAML" spellcheck="false" aria-invalid={invalid} aria-describedby={about_id.clone()} {oninput} />
            } else {
                <input {id} value={text} {placeholder} spellcheck="false" autocomplete="off" autocapitalize="off"
                    aria-invalid={invalid} aria-describedby={about_id.clone()} {oninput} />
            }
            <div id={about_id} class="about">
                {for faults.iter().map(|fault| html!(<p class="fault">{prose(fault)}</p>))}
                if !about.is_empty() { <p class="why">{prose(about)}</p> }
            </div>
        </div>
    }
}

fn select(Props { path, label, value, default, choices, .. }: &Props, id: &str) -> Html {
    // An unquoted `off` is `false` to YAML.
    let value = if *value == false && !choices.contains(value) { &"off".into() } else { value };
    let mut values = [&[Value::Null], &choices[..]].concat();
    values.extend((!values.contains(value)).then(|| value.clone()));
    let name = |value: &Value| match (value, default) {
        (Value::Null, Value::Null) => "default".into(),
        (Value::Null, _) => format!("default ({})", Notation::Text.write(default)),
        _ => plimsoll_core::redact_message(&Notation::Text.write(value)),
    };
    let (options, chosen): (Vec<_>, _) =
        (values.iter().map(name).collect(), values.iter().position(|it| it == value).unwrap_or(0));
    let (path, topic) = (path.clone(), id.to_owned());
    let onchange = on(move |at: usize| {
        act(Cause::Typing(&topic), |text| {
            set_key(text, &path.iter().map(String::as_str).collect::<Vec<_>>(), &values[at])
        });
    });
    html!(<Select id={id.to_owned()} {label} {options} {chosen} {onchange} />)
}
