//! Errors that point into the input.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// A byte offset into the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos(pub u32);

impl Pos {
    /// For what has no place in a text: bitcode, and IR built in memory.
    pub const NONE: Pos = Pos(u32::MAX);
}

impl Default for Pos {
    fn default() -> Self {
        Pos::NONE
    }
}

/// A fault in the input, or something in it that cannot be compiled.
///
/// It is boxed to keep results small on the paths where nothing fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(Pos, String)>);

/// A result whose error points into the input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error at `pos`. The message starts in lower case and has no full stop.
    #[cold]
    pub fn new(pos: Pos, message: impl Into<String>) -> Self {
        Error(Box::new((pos, message.into())))
    }

    /// Where the fault is.
    pub fn pos(&self) -> Pos {
        self.0.0
    }

    /// What the fault is.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Names the enclosing function if there is no position to show.
    pub fn in_function(mut self, name: &[u8]) -> Self {
        if self.pos() == Pos::NONE {
            self.0.1 = format!("in function @{}: {}", String::from_utf8_lossy(name), self.0.1);
        }
        self
    }

    /// The line and column in `source`, both counted from 1.
    pub fn line_and_column(&self, source: &[u8]) -> Option<(usize, usize)> {
        let (line, before, _) = self.split_line(source)?;
        Some((line, before.chars().count() + 1))
    }

    /// The number of the faulty line, and its text before and after the position.
    fn split_line(&self, source: &[u8]) -> Option<(usize, String, String)> {
        let (before, after) = source.split_at_checked(self.pos().0 as usize)?;
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let before = String::from_utf8_lossy(before).trim_start_matches('\u{feff}').to_owned();
        Some((line, before, String::from_utf8_lossy(after).into_owned()))
    }

    /// The message with `path:line:column`, the source line and a caret. It has no final newline.
    pub fn render(&self, path: &str, source: &[u8]) -> String {
        let title = Group::with_title(Level::ERROR.primary_title(self.message()));
        let group = match self.split_line(source) {
            Some((line, before, after)) => {
                let caret = AnnotationKind::Primary.span(before.len()..before.len());
                title.element(Snippet::source(before + &after + "\n").path(path).line_start(line).annotation(caret))
            }
            None => title.element(Origin::path(path)),
        };
        Renderer::plain().render(&[group])
    }
}
