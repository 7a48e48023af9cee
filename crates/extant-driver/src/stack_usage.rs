//! How much stack each function takes, as `-fstack-usage` reports it.

use std::fmt;

use extant_ir::{DiKey, MdKind, View};
use extant_mir::{Frame, FrameLayout};

/// One function's frame. It prints as a line of a `.su` file.
#[derive(Clone, Debug)]
pub struct StackUsage {
    /// The source file, and the line if that is known.
    place: String,
    name: String,
    bytes: u64,
    is_dynamic: bool,
}

impl StackUsage {
    pub(crate) fn new(ir: View, frame: &Frame, layout: &FrameLayout) -> StackUsage {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let subprogram = ir.body.function_attachment(MdKind::Dbg).and_then(|node| ir.md_debug(node));
        let place = match subprogram.and_then(|own| Some((ir.di_child(own, DiKey::File)?, own.uint(DiKey::Line)))) {
            Some((file, line)) => format!("{}:{line}", text(ir.di_string(file, DiKey::Filename))),
            None => text(ir.module.source_filename.as_deref().unwrap_or_default()),
        };
        let bytes = (layout.size - layout.pushed_by_call) as u64 + frame.convention.argument_room;
        StackUsage { place, name: text(&ir.global().name), bytes, is_dynamic: frame.is_dynamic }
    }
}

impl fmt::Display for StackUsage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}:{}\t{}\t{}",
            self.place,
            self.name,
            self.bytes,
            if self.is_dynamic { "dynamic" } else { "static" }
        )
    }
}
