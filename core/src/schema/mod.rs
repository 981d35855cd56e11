use crate::judge::Flags;
use crate::tree::Node;
pub(crate) fn check<'t>(_: Node<'t>, _: &str, _: &str, _: &mut Flags<'t>) {}
pub(crate) fn check_duplicates<'t>(_: Node<'t>, _: &[(u32, u32)], _: &mut Flags<'t>) {}
pub(crate) fn count(_: Node<'_>, _: &str, _: &str) -> usize {
    0
}
