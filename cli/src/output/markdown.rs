//! Users' text as GitHub-flavoured Markdown. It is always code, so none of it is a link or a mention.

/// For one line, which may stand in a table.
pub fn code(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    // Renderers differ on whether `\|` ends a cell, and none reads an entity as markup.
    if text.contains('|') {
        let entity = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.into() };
        return format!("<code>{}</code>", text.chars().map(entity).collect::<String>());
    }
    let longest_run = longest_run(text);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}

/// For several lines.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run(text).max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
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
