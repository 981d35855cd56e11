//! Reads a file that holds one typed value, such as an Agent or a profile.

use super::yaml::{self, Loaded};
use super::{FieldErrors, Invalid, Lines, Node, Path};

/// Whatever `read` finds wrong is given its position.
pub(crate) fn read_document<T, E: Into<Invalid>>(
    text: &str,
    read: impl FnOnce(Node<'_>) -> Result<T, E>,
) -> Result<T, Invalid> {
    let text = text.trim_start_matches('\u{feff}');
    let (start, loaded) = only_document(text)?;
    let root = loaded.tree.root();
    read(root).map_err(|errors| {
        let (mut invalid, lines): (Invalid, _) = (errors.into(), Lines::new(text));
        for problem in &mut invalid.0 {
            problem.position = Some(lines.position(start + root.nearest(&problem.at).highlight().start as usize));
        }
        invalid
    })
}

/// The one document that is not empty, and where it starts.
fn only_document(text: &str) -> Result<(usize, Loaded), Invalid> {
    let refuse = |offset: usize, path: Path, message: &str, help: &str| {
        let mut invalid = Invalid::from(FieldErrors::one(path, message, help));
        invalid.0[0].position = Some(Lines::new(text).position(offset));
        invalid
    };
    let mut only: Option<(usize, Loaded)> = None;
    for piece in yaml::split(text) {
        let syntax = |error: &yaml::SyntaxError| {
            refuse(piece.start + error.span.start as usize, Path::default(), &error.message, error.help)
        };
        let loaded =
            yaml::pasted::fault(piece).map_or_else(|| yaml::load(piece), Err).map_err(|error| syntax(&error))?;
        let root = loaded.tree.root();
        if let Some(error) = &loaded.dropped {
            return Err(syntax(error));
        }
        if let Some(repeat) = loaded.duplicates.first().map(|&(id, _)| root.with_id(id)) {
            let at = piece.start + repeat.origin().key.start as usize;
            return Err(refuse(at, repeat.address(), "is given twice", "keep one"));
        }
        match &only {
            Some((_, first)) if first.tree.root().exists() && root.exists() => {
                return Err(refuse(
                    piece.start,
                    Path::default(),
                    "a second document starts here",
                    "keep one to a file",
                ));
            }
            Some(_) if !root.exists() => {}
            _ => only = Some((piece.start, loaded)),
        }
    }
    only.ok_or_else(|| FieldErrors::one("", "the file is empty", "").into())
}

impl Invalid {
    /// Gives each problem its position in the text that the document was parsed from.
    #[must_use]
    pub fn located_in(self, text: &str) -> Self {
        read_document(text, |_| Err::<(), _>(self)).err().unwrap_or_default()
    }
}
