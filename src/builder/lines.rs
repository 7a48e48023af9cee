//! Source lines, as debug information.

use std::collections::HashMap;

use extant_ir::{
    self as ir, DiKey, DiKind, DiNode, DiValue, DiVocabulary, EntityRef, Location, Md, MdKind, Metadata, di_flags,
};

use super::Builder;

/// The nodes that have been made so far.
#[derive(Default)]
pub(super) struct Lines {
    unit: Option<Md>,
    files: HashMap<Box<str>, Md>,
    /// By function and file.
    scopes: HashMap<(ir::GlobalId, Md), Md>,
}

/// Source lines.
impl Builder {
    /// Says where in the source program the current function's next instructions come from, for debuggers and
    /// backtraces. Both numbers count from 1; a column of 0 is unknown. The first place given is the function's own.
    #[track_caller]
    pub fn set_source_location(&mut self, file: &str, line: u32, column: u16) {
        self.attempt((), |b| {
            let ((function, _), file) = (b.position()?, b.file(file));
            let scope =
                b.lines.scopes.get(&(function, file)).copied().unwrap_or_else(|| b.add_scope(function, file, line));
            let location = Metadata::Location(Location { line, column, scope, ..Location::default() });
            b.drafts[function.index()].location = b.module.interner().metadata(location);
            Ok(())
        });
    }

    fn node(&mut self, kind: DiKind, fields: &[(DiKey, DiValue)]) -> Md {
        let mut out = self.module.interner();
        let node = out.reserve_metadata();
        let is_distinct = matches!(kind, DiKind::CompileUnit | DiKind::Subprogram);
        out.define_metadata(node, Metadata::Debug(DiNode { kind, fields }), is_distinct);
        node
    }

    fn string(&mut self, text: &[u8]) -> DiValue {
        DiValue::Md(self.module.interner().metadata(Metadata::String(text)))
    }

    fn file(&mut self, path: &str) -> Md {
        self.lines.files.get(path).copied().unwrap_or_else(|| {
            let fields = [(DiKey::Filename, self.string(path.as_bytes())), (DiKey::Directory, self.string(b""))];
            let file = self.node(DiKind::File, &fields);
            self.lines.files.insert(path.into(), file);
            file
        })
    }

    fn unit(&mut self, file: Md) -> Md {
        const C99: DiValue = DiValue::Named(DiVocabulary::Language, 0xc);
        const FULL: DiValue = DiValue::Named(DiVocabulary::Emission, 1);
        let fields = [(DiKey::Language, C99), (DiKey::File, DiValue::Md(file)), (DiKey::EmissionKind, FULL)];
        let unit = self.lines.unit.unwrap_or_else(|| self.node(DiKind::CompileUnit, &fields));
        *self.lines.unit.insert(unit)
    }

    /// The function's subprogram; or if it has one, a scope in that for another file.
    fn add_scope(&mut self, function: ir::GlobalId, file: Md, line: u32) -> Md {
        let (in_file, line) = ((DiKey::File, DiValue::Md(file)), DiValue::Unsigned(line.into()));
        let scope = if let Some(subprogram) = self.drafts[function.index()].body.function_attachment(MdKind::Dbg) {
            let fields =
                [(DiKey::Scope, DiValue::Md(subprogram)), in_file, (DiKey::Discriminator, DiValue::Unsigned(0))];
            self.node(DiKind::LexicalBlockFile, &fields)
        } else {
            let types = self.module.interner().metadata(Metadata::Tuple(&[]));
            let fields = [
                (DiKey::Name, self.string(&self.module[function].name.clone())),
                (DiKey::Scope, DiValue::Md(file)),
                in_file,
                (DiKey::Line, line),
                (DiKey::Type, DiValue::Md(self.node(DiKind::SubroutineType, &[(DiKey::Types, DiValue::Md(types))]))),
                (DiKey::ScopeLine, line),
                (DiKey::SpFlags, DiValue::Named(DiVocabulary::SubprogramFlags, di_flags::SP_DEFINITION as u32)),
                (DiKey::Unit, DiValue::Md(self.unit(file))),
            ];
            let subprogram = self.node(DiKind::Subprogram, &fields);
            self.drafts[function.index()].body.add_function_attachment(MdKind::Dbg, subprogram);
            subprogram
        };
        self.lines.scopes.insert((function, file), scope);
        scope
    }

    /// Lists the unit. A call that may be inlined needs a location, so what came before the first one gets line 0.
    pub(super) fn finish_lines(&mut self) {
        const WARN_ON_CONFLICT: i64 = 2;
        const VERSION: i64 = 3;
        let Some(unit) = self.lines.unit else { return };
        let mut out = self.module.interner();
        for body in self.drafts.iter_mut().map(|draft| &mut draft.body) {
            let Some(scope) = body.function_attachment(MdKind::Dbg) else { continue };
            let nowhere = out.metadata(Metadata::Location(Location { scope, ..Location::default() }));
            let calls: Vec<_> = body
                .all_insts()
                .filter(|&inst| body[inst].opcode.is_call() && body.location(inst) == Md::NULL)
                .collect();
            calls.into_iter().for_each(|call| body.set_location(call, nowhere));
        }
        let [behavior, version] =
            [WARN_ON_CONFLICT, VERSION].map(|number| Metadata::Value(out.int(ir::Type::I32, number)));
        let flag = [behavior, Metadata::String(b"Debug Info Version"), version].map(|part| out.metadata(part));
        let flag = out.metadata(Metadata::Tuple(&flag));
        let lists = [("llvm.dbg.cu", unit), ("llvm.module.flags", flag)];
        self.module.named_metadata.extend(lists.map(|(name, node)| (name.as_bytes().into(), vec![node])));
    }
}
