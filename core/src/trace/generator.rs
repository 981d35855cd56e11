//! The lines of a `configMapGenerator` or a `secretGenerator`.

use super::field::{BuiltField, FieldShape, Hop};
use super::patch::Effect;
use super::{Handle, Likeness, SourceField, Tracer};
use crate::store::node_ref::NodeRef;
use crate::store::paths;
use crate::syntax::dotenv;
use crate::syntax::variables::is_unknown;

/// `folder` is that of the generator's kustomization.
pub(super) fn effect(tracer: &Tracer<'_>, generator: &NodeRef, folder: &str, field: &BuiltField<'_>) -> Option<Effect> {
    let name = generator.at("name")?;
    let [Hop::Key("data" | "binaryData"), Hop::Key(key)] = field.hops[..] else {
        let fit = if field.key() == "name" || field.form() == FieldShape::Absent {
            Likeness::Derived
        } else {
            Likeness::Nearest
        };
        let place = tracer.locate(&name)?.with_fit(fit);
        return Some(if place.is_certain { Effect::Introduces(place) } else { Effect::IsNear(place) });
    };
    let lists = generator.items_at("envs").into_iter().chain(generator.at("env"));
    let env_files: Vec<_> =
        lists.filter_map(|entry| Some((tracer.store.get(&paths::join(folder, entry.text())?)?, entry))).collect();
    if field.form() == FieldShape::Absent {
        let (at, handle) = match env_files.first() {
            Some((file, entry)) => (entry, Handle::NewLine(file.source.clone(), key.into())),
            None => (&name, Handle::NewLiteral(generator.clone(), key.into())),
        };
        let place = SourceField { handle: Some(handle), ..tracer.locate(at)? };
        let is_beside = field.hint.beside.as_deref().is_some_and(|file| paths::parent(file) == folder);
        return Some(if is_beside || generator.text_at("behavior") == "replace" {
            Effect::Decides(place)
        } else {
            Effect::Introduces(place)
        });
    }
    let in_line = env_files.iter().find_map(|(file, _)| {
        let entry = dotenv::entries(&file.source.text).find(|entry| file.source.text[entry.key.clone()] == *key)?;
        Some(SourceField {
            source: file.source.clone(),
            key: entry.key,
            value: entry.value,
            is_certain: true,
            handle: Some(Handle::Line),
        })
    });
    let place =
        in_line.or_else(|| in_literal(tracer, generator, key)).or_else(|| in_file(tracer, generator, folder, key))?;
    Some(if is_overwritten(&place, field) {
        Effect::IsNear(place.with_fit(Likeness::Nearest))
    } else {
        Effect::Decides(place)
    })
}

/// Whether something later, such as a replacement, gave the key another value.
fn is_overwritten(place: &SourceField, field: &BuiltField<'_>) -> bool {
    let written = match &place.handle {
        Some(Handle::Line) => &place.source.text[place.value.clone()],
        Some(Handle::Literal(literal)) => literal.text().split_once('=').unwrap_or_default().1,
        _ => return false,
    };
    let is_plain = field.object.get("kind").text() == "ConfigMap" && !is_unknown(written);
    let bare = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    is_plain && bare(written) != bare(field.node.text())
}

fn in_literal(tracer: &Tracer<'_>, generator: &NodeRef, key: &str) -> Option<SourceField> {
    let literal =
        generator.items_at("literals").into_iter().find(|literal| literal.text().split('=').next() == Some(key))?;
    Some(SourceField { handle: Some(Handle::Literal(literal.clone())), ..tracer.locate(&literal)? })
}

fn in_file(tracer: &Tracer<'_>, generator: &NodeRef, folder: &str, key: &str) -> Option<SourceField> {
    generator.items_at("files").iter().find_map(|entry| {
        let (own, path) = entry.text().split_once('=').unwrap_or((paths::name(entry.text()), entry.text()));
        let handle = paths::join(folder, path).map(Handle::File);
        tracer.locate(entry).filter(|_| own == key).map(|place| SourceField { handle, ..place })
    })
}
