//! How the command ends.

use plimsoll_core::verdict::Conclusion;

/// The exit codes, which are a public interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    /// Errors were found or are left.
    Findings = 1,
    /// Wrong use, a bad profile, I/O, or nothing to check.
    Trouble = 2,
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Clean,
            Conclusion::Failed => Self::Findings,
            Conclusion::NoAgent => Self::Trouble,
        }
    }
}
