//! GitHub-flavoured Markdown, for a pull request. Users' text is always code, so none of it is a link or a mention.

use plimsoll_core::fleet::Fleet;

use super::{tables, words};
use crate::output::table::{Cell, Kind, Table, Tone};

pub fn document(fleet: &Fleet) -> String {
    let mut text = format!("## Agent fleet\n\n{}\n", words::summary(fleet).join(" "));
    let agents = tables::with_rows([tables::agents(fleet, |image| image)]);
    let all = tables::changes(fleet).into_iter().chain(agents).chain(tables::details(fleet));
    text.extend(all.map(|one| format!("\n### {}\n\n{}", one.title, table(&one))));
    text
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = line(table.columns().map(|(heading, _)| heading.into()).collect());
    text += &line(table.columns().map(|(_, is_numeric)| if is_numeric { "--:" } else { "---" }.into()).collect());
    text.extend(table.rows().iter().map(|row| line(row.iter().map(cell).collect())));
    text
}

fn cell(Cell { text, kind }: &Cell) -> String {
    match kind {
        Kind::Text => code(text),
        Kind::Words(Tone::Error) => format!("**{text}**"),
        Kind::Words(_) | Kind::Number => text.clone(),
    }
}

fn code(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    // Renderers differ on whether `\|` ends a cell, and none reads an entity as markup.
    if text.contains('|') {
        let entity = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.into() };
        return format!("<code>{}</code>", text.chars().map(entity).collect::<String>());
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}

#[cfg(test)]
mod tests {
    use super::code;

    #[test]
    fn nothing_leaves_its_cell_or_its_code() {
        assert_eq!(code("@team [a](b)"), "`@team [a](b)`");
        assert_eq!(code("`a`` <b>"), "``` `a`` <b> ```");
        assert_eq!(code("a\\|<b>"), "<code>a&#92;&#124;&#60;b&#62;</code>");
    }
}
