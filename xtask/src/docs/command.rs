//! The command's reference page: what `--help` prints, with the options that commands share given once.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

/// An option that this many commands have, in the same words, is shared.
const SHARED_BY: usize = 4;

/// An option, an argument or a command, and what is said of it.
type Entry = (String, String);

#[derive(Default)]
struct Help {
    usage: String,
    commands: Vec<Entry>,
    /// With the arguments.
    options: Vec<Entry>,
    closing: String,
}

impl Help {
    fn of(plimsoll: &Path, words: &[&str]) -> Result<Self> {
        let output = Command::new(plimsoll).args(words).arg("-h").env("NO_COLOR", "1").output();
        let text = String::from_utf8(output.with_context(|| format!("cannot run {}", plimsoll.display()))?.stdout)?;
        let mut help = Self::default();
        for paragraph in text.trim_end().split("\n\n").skip(1) {
            match paragraph.split_once(':') {
                Some(("Usage", usage)) => help.usage = usage.trim().into(),
                Some(("Commands", list)) => help.commands = entries(list),
                Some(("Arguments" | "Options", list)) => help.options.extend(entries(list)),
                _ => help.closing += &format!("\n{paragraph}\n"),
            }
        }
        Ok(help)
    }
}

fn entries(list: &str) -> Vec<Entry> {
    // Where names are long, clap puts each description on the next line.
    let list = list.replace("\n          ", "  ");
    let entry = |line: &str| {
        let (name, text) = line.split_once("  ").unwrap_or((line, ""));
        (name.into(), text.trim().into())
    };
    list.lines().map(str::trim).filter(|line| !line.is_empty()).map(entry).collect()
}

fn block(usage: Option<&str>, options: &[&Entry]) -> String {
    let width = options.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let options: String = options.iter().map(|(name, text)| format!("{name:width$}  {text}\n")).collect();
    let usage = usage.map(|usage| format!("{usage}\n\n")).unwrap_or_default();
    format!("\n```text\n{}\n```\n", (usage + &options).trim_end())
}

pub(super) fn page(plimsoll: &Path) -> Result<String> {
    let overview = Help::of(plimsoll, &[])?;
    let mut commands = Vec::new();
    for (name, about) in overview.commands.iter().filter(|(name, _)| name != "help") {
        let mut help = Help::of(plimsoll, &[name])?;
        help.options.retain(|option| !overview.options.contains(option));
        commands.push((name, about, help));
    }
    let users = |option: &Entry| -> Vec<String> {
        let users = commands.iter().filter(|(.., help)| help.options.contains(option));
        users.map(|(name, ..)| format!("`{name}`")).collect()
    };

    let global = block(Some(&overview.usage), &Vec::from_iter(&overview.options));
    let mut text = format!("# Command\n{global}{}", overview.closing);
    let mut shared: Vec<(Vec<String>, Vec<&Entry>)> = Vec::new();
    for (name, about, help) in &commands {
        let (common, own): (Vec<_>, Vec<_>) = help.options.iter().partition(|it| users(it).len() >= SHARED_BY);
        let link = if common.is_empty() { "" } else { " See also [shared options](#shared-options)." };
        text += &format!("\n## {name}\n\n{about}.{link}\n{}{}", block(Some(&help.usage), &own), help.closing);
        for option in common {
            match shared.iter_mut().find(|(names, _)| *names == users(option)) {
                Some((_, options)) if options.contains(&option) => {}
                Some((_, options)) => options.push(option),
                None => shared.push((users(option), vec![option])),
            }
        }
    }
    text += "\n## Shared options\n";
    for (names, options) in shared {
        text += &format!("\nFor {}:\n{}", names.join(", "), block(None, &options));
    }
    Ok(text)
}
