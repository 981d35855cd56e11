//! A node that keeps its document alive, and knows where that came from.

use std::ops::Range;
use std::sync::Arc;

use crate::store::Source;
use crate::syntax::yaml::{self, Piece};
use crate::syntax::{Node, Span, Style, Tree};

#[derive(Clone)]
pub(crate) struct NodeRef {
    pub document: Arc<Document>,
    id: u32,
}

pub(crate) struct Document {
    pub source: Arc<Source>,
    /// Where it is in that text.
    pub range: Range<usize>,
    pub read_from: ReadFrom,
    tree: Tree<'static>,
}

#[derive(Clone)]
pub(crate) enum ReadFrom {
    File,
    /// It was read from the outline of a template.
    Template,
    /// The target at this position printed it.
    Output(usize),
    /// It is the text of this string.
    String(NodeRef),
}

impl NodeRef {
    /// The documents in `text`, which is the source's own or as long. Broken and empty ones are left out.
    pub fn roots(source: &Arc<Source>, text: &str, read_from: ReadFrom) -> Vec<Self> {
        yaml::split(text).into_iter().filter_map(|piece| Self::load(source, piece, read_from.clone())).collect()
    }

    /// A stretch of `text` as one document.
    pub fn fragment(source: &Arc<Source>, text: &str, range: Range<usize>, read_from: ReadFrom) -> Option<Self> {
        let mut piece = Piece::whole(text.get(range.clone())?);
        piece.start = range.start;
        Self::load(source, piece, read_from)
    }

    fn load(source: &Arc<Source>, piece: Piece<'_>, read_from: ReadFrom) -> Option<Self> {
        let tree = yaml::load_with_variables(piece).ok()?.tree;
        // A template may be nothing but an action.
        let is_wanted = tree.root().exists() || matches!(read_from, ReadFrom::Template);
        let range = piece.start..piece.start + piece.text.len();
        is_wanted
            .then(|| Self { document: Arc::new(Document { source: source.clone(), range, read_from, tree }), id: 0 })
    }

    pub fn node(&self) -> Node<'_> {
        Node::new(&self.document.tree, self.id)
    }

    /// A node of the same document or, if that is not written, its nearest parent.
    pub fn with(&self, node: Node<'_>) -> Self {
        Self { document: self.document.clone(), id: node.id() }
    }

    pub fn root(&self) -> Self {
        Self { document: self.document.clone(), id: 0 }
    }

    /// Follows keys with dots between them.
    pub fn at(&self, keys: &str) -> Option<Self> {
        self.node().at(keys).present().map(|node| self.with(node))
    }

    pub fn items_at(&self, keys: &str) -> Vec<Self> {
        self.node().at(keys).items().map(|item| self.with(item)).collect()
    }

    pub fn text(&self) -> &str {
        self.node().text()
    }

    pub fn text_at<'a>(&'a self, keys: &'a str) -> &'a str {
        self.node().at(keys).text()
    }

    /// All of its document, as it is written.
    pub fn document_text(&self) -> &str {
        &self.document.source.text[self.document.range.clone()]
    }

    /// The path of its file, unless it was built.
    pub fn path(&self) -> Option<&str> {
        self.document.source.path.as_deref()
    }

    /// Where a span of its document is in the source.
    pub fn range_of(&self, span: Span) -> Range<usize> {
        let start = self.document.range.start;
        start + span.start as usize..start + span.end as usize
    }

    /// The documents in a string, such as an inline patch. Those of a block in a file are read where they stand.
    pub fn inline(&self) -> Vec<Self> {
        let decoded = Arc::new(Source::stream("", self.text()));
        let documents = Self::roots(&decoded, &decoded.text, ReadFrom::String(self.clone()));
        match (&documents[..], self.block_in_place()) {
            ([only], Some(in_place)) if only.node().to_json() == in_place.node().to_json() => vec![in_place],
            _ => documents,
        }
    }

    fn block_in_place(&self) -> Option<Self> {
        let (origin, Document { source, read_from, .. }) = (self.node().origin(), &*self.document);
        let block = Some(self.range_of(origin.value))
            .filter(|_| origin.style == Style::Block && matches!(read_from, ReadFrom::File))?;
        let start = source.text.get(..block.start)?.rfind('\n')? + 1;
        let rest = source.text.get(block.end - 1..)?;
        Self::fragment(
            source,
            &source.text,
            start..block.end - 1 + rest.find('\n').map_or(rest.len(), |at| at + 1),
            ReadFrom::File,
        )
    }
}
