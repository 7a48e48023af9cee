//! Debug information, as DWARF 4 or 5.
//!
//! No pass knows of it, so it cannot change the code. A [`Recorder`] looks at a function between the passes:
//!
//! 1. [`values`] follows each IR value that a debug record names to the virtual registers that still hold it.
//! 2. [`steps`] numbers the allocated instructions, and gives each its place in the IR and in the code.
//! 3. [`stays`] finds which register or spill slot holds each of those values at each step.
//! 4. [`scopes`] and [`variables`] join that with the source locations and the records, into a [`Summary`].
//!
//! When all functions are done, [`units`] writes their summaries, with the types and the globals.

mod bindings;
mod entities;
mod expression;
mod scopes;
mod stays;
mod steps;
mod units;
mod values;
mod variables;

use std::ops::Range;

use extant_ir::{DiKey, DiKind, Md, MdKind, Module, View};
use extant_mir::Origin;
use extant_object::{Frame, SymbolId, SymbolTable};

use self::expression::Operation;
use self::steps::Steps;
pub(crate) use self::units::add_to;
use self::values::Values;
use crate::pipeline::Context;

/// How deeply entries may nest. What lies deeper is attached further up, because writing and reading them recurses.
const DEEPEST_NESTING: u32 = 200;

/// What is kept of a function until the units are written. Addresses are offsets from its start.
pub(crate) struct Summary {
    symbol: SymbolId,
    unit: Md,
    size: u32,
    rows: Vec<Row>,
    /// The function itself is first, and each scope comes after its parent.
    scopes: Vec<Scope>,
    /// How to unwind, if `.eh_frame` does not say.
    frame: Option<Frame>,
}

/// A row of the line table.
struct Row {
    address: u32,
    file: Md,
    line: u32,
    column: u16,
    is_statement: bool,
    ends_prologue: bool,
}

/// A function, an inlined call or a lexical block.
struct Scope {
    node: Md,
    parent: usize,
    /// For an inlined call, where it is made.
    call: Option<extant_ir::Location>,
    ranges: Vec<Range<u32>>,
    variables: Vec<Variable>,
}

struct Variable {
    node: Md,
    place: Place,
}

/// Where a debugger finds a variable.
enum Place {
    /// The same throughout its scope.
    Fixed(Vec<Operation>),
    /// Outside these ranges, it is optimized out.
    Ranges(Vec<(Range<u32>, Vec<Operation>)>),
}

/// The compile units of `module` that are to be described.
pub(crate) fn compile_units(module: &Module) -> Vec<Md> {
    const METADATA_VERSION: u64 = 3;
    let is_wanted = |&unit: &Md| {
        let node = module.view().md_debug(unit);
        node.is_some_and(|node| node.kind == DiKind::CompileUnit && node.uint(DiKey::EmissionKind) != 0)
    };
    if module.int_flag("Debug Info Version") != Some(METADATA_VERSION) {
        return Vec::new();
    }
    let mut units: Vec<Md> = module.named("llvm.dbg.cu").iter().copied().filter(is_wanted).collect();
    units.sort_unstable();
    units.dedup();
    units
}

/// Follows one function from translation to emission.
pub(crate) struct Recorder {
    subprogram: Md,
    unit: Md,
    values: Values,
    steps: Steps,
    stays: stays::Stays,
}

impl Recorder {
    /// A recorder for a function that `translator` has just translated, if it belongs to one of `units`.
    pub fn start(
        ir: View,
        units: &[Md],
        translator: &crate::translate::Translator,
        context: &mut Context,
    ) -> Option<Recorder> {
        context.journal.intact_bits = None;
        let subprogram = ir.body.function_attachment(MdKind::Dbg)?;
        let unit = ir.md_debug(subprogram).filter(|node| node.kind == DiKind::Subprogram)?.md(DiKey::Unit);
        units.binary_search(&unit).ok()?;
        context.journal.intact_bits = Some(Vec::new());
        let values = Values::new(ir, &context.function, |inst| translator.register_of(inst));
        Some(Recorder { subprogram, unit, values, steps: Steps::default(), stays: stays::Stays::default() })
    }

    /// Looks at the function just before the pass `name`.
    pub fn before(&mut self, name: &str, context: &mut Context) {
        match name {
            "hoist" | "sink" => self.steps.remember_blocks(&context.function),
            "allocate" => {
                self.values.find_definitions(&context.function);
                self.steps.before_allocation(&context.function);
            }
            "frame" => {
                self.steps.number(&mut context.function);
                self.stays.compute(&context.function, &self.steps);
            }
            _ => {}
        }
    }

    /// Looks at it just after.
    pub fn after(&mut self, name: &str, context: &mut Context) {
        match name {
            "hoist" | "sink" => self.steps.notice_moves(&context.function),
            "allocate" => {
                self.steps.after_allocation(&context.function);
                self.stays.ask_allocator(&context.function, &self.steps, &self.values, context.allocator());
            }
            _ => {}
        }
        let changes = context.journal.intact_bits.replace(Vec::new()).unwrap_or_default();
        self.values.follow(&context.function, &changes, (name == "legalize").then(|| context.legalizer()));
    }

    /// The true origin of an instruction; see [`Steps::number`].
    pub fn true_origin(&self, origin: Origin) -> Origin {
        self.steps.true_origin(origin)
    }

    /// Sums the function up, once it has been emitted.
    pub fn finish(mut self, ir: View, context: &Context, symbols: &SymbolTable, code: Code) -> Summary {
        self.steps.place(code.starts, code.size);
        let mut tree = scopes::Tree::new(ir, self.subprogram, &self.steps);
        let (function, layout) = (&context.function, context.frame_layout());
        let finder = variables::Finder {
            ir,
            function,
            layout,
            symbols,
            values: &self.values,
            steps: &self.steps,
            stays: &self.stays,
        };
        finder.add_variables(&mut tree);
        let (rows, scopes) = tree.finish(&self.steps);
        Summary { symbol: code.symbol, unit: self.unit, size: code.size, rows, scopes, frame: code.frame }
    }
}

/// What emission knows of a function.
pub(crate) struct Code<'a> {
    pub symbol: SymbolId,
    pub size: u32,
    /// The origin and the offset of each instruction.
    pub starts: &'a [(Origin, u32)],
    /// How to unwind, if `.eh_frame` does not say.
    pub frame: Option<Frame>,
}

/// Bounds the work on one function's variables, which could otherwise be their number times its length.
struct Budget(usize);

impl Budget {
    fn for_size(instructions: usize) -> Budget {
        Budget((1 << 22) + 256 * instructions)
    }

    /// Pays for some work, if that much is left.
    fn spend(&mut self, work: usize) -> Option<()> {
        self.0 = self.0.checked_sub(work)?;
        Some(())
    }
}
