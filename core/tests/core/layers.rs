//! Holds the imports of core and of the command to one direction, and their types to one name each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Lowest first.
const LAYERS: &[&str] = &[
    "parallel",
    "secrets",
    "syntax",
    "k8s",
    "redact",
    "spec",
    "model",
    "templates",
    "rules",
    "engine",
    "store",
    "unit",
    "judge",
    "render",
    "targets",
    "trace",
    "verdict",
    "fix",
    "session",
    "jobs",
    "api",
];

type ModulePath = Vec<String>;

fn modules() -> BTreeMap<ModulePath, String> {
    modules_of("core")
}

/// Every source file of a crate but its root, by its module's path.
fn modules_of(folder: &str) -> BTreeMap<ModulePath, String> {
    fn read(path: &Path, module: &[String], all: &mut BTreeMap<ModulePath, String>) {
        for path in fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let below = if stem == "mod" { module.to_vec() } else { [module, &[stem.into()]].concat() };
            if path.is_dir() {
                read(&path, &below, all);
            } else if path.extension().is_some_and(|extension| extension == "rs")
                && below != ["lib"]
                && below != ["main"]
            {
                all.insert(below, fs::read_to_string(&path).unwrap());
            }
        }
    }
    let mut all = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src"), &[], &mut all);
    all
}

/// Each path in the code that starts with `crate` or `super`, from the crate's root. Comments and strings are no code.
fn references(module: &[String], code: TokenStream) -> Vec<ModulePath> {
    let tokens: Vec<_> = code.into_iter().collect();
    let is_word = |at: usize, word: &str| matches!(tokens.get(at), Some(TokenTree::Ident(ident)) if ident == word);
    let is_colon = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == ':');
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let continues_a_path = at >= 2 && is_colon(at - 1) && is_colon(at - 2);
        if let TokenTree::Group(group) = token {
            let inline = (at >= 2 && is_word(at - 2, "mod")).then(|| tokens[at - 1].to_string());
            found.extend(references(&[module, inline.as_slice()].concat(), group.stream()));
        } else if (is_word(at, "crate") || is_word(at, "super")) && is_colon(at + 1) && !continues_a_path {
            follow(module.to_vec(), &tokens[at..], &mut found);
        }
    }
    found
}

/// Follows `a::b::{c, d::e}` to each of its ends.
fn follow(mut path: ModulePath, tokens: &[TokenTree], found: &mut Vec<ModulePath>) {
    for segment in tokens.chunks(3) {
        match &segment[0] {
            TokenTree::Ident(ident) if ident == "crate" => path.clear(),
            TokenTree::Ident(ident) if ident == "super" => drop(path.pop()),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let items: Vec<_> = group.stream().into_iter().collect();
                let items = items.split(|token| token.to_string() == ",").filter(|item| !item.is_empty());
                return items.for_each(|item| follow(path.clone(), item, found));
            }
            name => path.push(name.to_string()),
        }
        if segment.len() < 3 || segment[1..].iter().any(|token| token.to_string() != ":") {
            break;
        }
    }
    found.push(path);
}

fn imports_against_the_layers(modules: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let height = |path: &[String]| LAYERS.iter().position(|layer| layer == &path[0]);
    let mut faults = Vec::new();
    for (module, code) in modules {
        let own = height(module).unwrap_or_else(|| panic!("{} is in no layer", module.join("::")));
        // What `lib.rs` exports may come from any layer, so it is no way to reach anything.
        let is_against = |path: &ModulePath| height(path).is_none_or(|height| height > own);
        let against = references(module, code.parse().unwrap()).into_iter().filter(is_against);
        faults.extend(against.map(|path| format!("{} uses {}", module.join("::"), path.join("::"))));
    }
    faults
}

#[test]
fn no_layer_uses_a_higher_one() {
    assert_eq!(imports_against_the_layers(&modules()), [""; 0]);
}

#[test]
fn an_import_against_the_layers_is_found_in_any_form() {
    let faults = |code: &str| imports_against_the_layers(&[(vec!["model".into(), "a".into()], code.into())].into());
    for code in [
        "use crate::rules::RULES;",
        "use crate::{k8s::Kind, jobs::{check, fix}};",
        "fn f() { let _ = vec![crate::engine::x()]; }",
        "use super::super::rules;",
        "use crate::check;",
        "use crate::*;",
    ] {
        assert_ne!(faults(code), [""; 0], "{code}");
    }
    let fine = r#"use crate::{k8s, spec::*}; /* crate::jobs */ const A: &str = "crate::jobs"; mod tests { use super::super::b; }"#;
    assert_eq!(faults(fine), [""; 0]);
}

/// The modules directly below `parent` that import one another, or import one that does.
fn circles(modules: &BTreeMap<ModulePath, String>, parent: &[&str]) -> BTreeSet<String> {
    let child = |path: &ModulePath| path.get(parent.len()).filter(|_| path[..parent.len()] == *parent).cloned();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, code) in modules {
        let Some(own) = child(module) else { continue };
        let others = references(module, code.parse().unwrap()).into_iter().filter_map(|path| child(&path));
        imports.entry(own.clone()).or_default().extend(others.filter(|other| *other != own));
    }
    assert!(imports.values().any(|others| !others.is_empty()), "{parent:?} has no imports");
    // Without a circle, taking away the modules that import no other leaves none in the end.
    while let Some((leaf, _)) = imports.iter().find(|(_, others)| others.iter().all(|it| !imports.contains_key(it))) {
        imports.remove(&leaf.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn no_job_calls_itself_through_another() {
    assert_eq!(circles(&modules(), &["jobs"]), BTreeSet::new());
}

#[test]
fn the_command_has_no_circle_of_imports() {
    let mut modules = modules_of("cli");
    for parent in [&[][..], &["commands"], &["lsp"]] {
        assert_eq!(circles(&modules, parent), BTreeSet::new());
    }
    modules.entry(vec!["args".into()]).or_default().push_str("use crate::commands;");
    assert!(circles(&modules, &[]).contains("args"));
}

/// A method needs no import, so one that a higher layer added to a type would be a way round the layers.
#[test]
fn only_the_api_adds_public_methods_to_lower_layers_types() {
    let modules = modules();
    let declares = |layer: &str, name: &str| {
        let declarations = [format!("struct {name}"), format!("enum {name}")];
        modules.iter().any(|(module, code)| module[0] == layer && declarations.iter().any(|it| code.contains(it)))
    };
    for (module, code) in modules.iter().filter(|(module, _)| module[0] != "api") {
        for line in code.lines().filter(|line| line.starts_with("impl") && !line.contains(" for ")) {
            let name = line.split([' ', '<', ':']).rfind(|word| word.starts_with(char::is_uppercase) && word.len() > 2);
            let name = name.unwrap_or_default().trim_end_matches(['>', ',']);
            assert!(declares(&module[0], name), "{}: {line}", module.join("::"));
        }
    }
}

/// The names that more than one struct, enum, trait or alias has.
fn repeated_type_names(modules: &BTreeMap<ModulePath, String>) -> BTreeSet<String> {
    let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
    for code in modules.values() {
        let tokens: Vec<_> = code.parse::<TokenStream>().unwrap().into_iter().map(|token| token.to_string()).collect();
        for pair in tokens.windows(2).filter(|pair| ["struct", "enum", "trait", "type"].contains(&pair[0].as_str())) {
            if !seen.insert(pair[1].clone()) {
                repeated.insert(pair[1].clone());
            }
        }
    }
    repeated
}

#[test]
fn each_name_of_a_type_has_one_meaning_in_its_crate() {
    for folder in ["core", "cli"] {
        assert_eq!(repeated_type_names(&modules_of(folder)), BTreeSet::new(), "{folder}");
    }
    let mut modules = modules();
    modules.insert(vec!["other".into()], "pub(crate) enum Finding {}".into());
    assert_eq!(repeated_type_names(&modules), ["Finding".into()].into());
}
