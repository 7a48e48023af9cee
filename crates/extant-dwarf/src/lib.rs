//! Internal to extant: debug information, as DWARF 4 or 5.
//!
//! No pass knows of it, so it cannot change the code. A [`Recorder`] looks at a function between the passes:
//!
//! 1. `values` follows each IR value that a debug record names to the virtual registers that still hold it.
//! 2. `steps` numbers the allocated instructions, and gives each its place in the IR and in the code.
//! 3. `locations` finds which register or spill slot holds each of those values at each step.
//! 4. `scopes` and `variables` join that with the source locations and the records, into a [`Summary`].
//!
//! When all functions are done, `units` writes their summaries, with the types and the globals.

mod bindings;
mod entities;
mod expression;
mod locations;
mod scopes;
mod steps;
mod units;
mod values;
mod variables;

use std::ops::Range;

use extant_codegen::emit::Code;
use extant_ir::{DiKey, DiKind, Inst, Md, MdKind, Module, View};
use extant_legalize::scalar::Legalizer;
use extant_mir::{FrameLayout, Function, Origin, Reg};
use extant_object::{Frame, SymbolId, SymbolTable};
use extant_regalloc::Allocator;

use self::expression::Operation;
use self::steps::Steps;
pub use self::units::add_to;
use self::values::Values;

/// How deeply entries may nest. What lies deeper is attached further up, because writing and reading them recurses.
const DEEPEST_NESTING: u32 = 200;

/// What is kept of a function until the units are written. Addresses are offsets from its start.
pub struct Summary {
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
pub fn compile_units(module: &Module) -> Vec<Md> {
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
pub struct Recorder {
    subprogram: Md,
    unit: Md,
    values: Values,
    steps: Steps,
    locations: locations::Locations,
}

impl Recorder {
    /// A recorder for a function that has just been translated, if it belongs to one of `units`.
    pub fn start(
        ir: View,
        units: &[Md],
        function: &Function,
        register_of: impl Fn(Inst) -> Option<Reg>,
    ) -> Option<Recorder> {
        let subprogram = ir.body.function_attachment(MdKind::Dbg)?;
        let unit = ir.md_debug(subprogram).filter(|node| node.kind == DiKind::Subprogram)?.md(DiKey::Unit);
        units.binary_search(&unit).ok()?;
        let values = Values::new(ir, function, register_of);
        Some(Recorder { subprogram, unit, values, steps: Steps::default(), locations: locations::Locations::default() })
    }

    /// Call before a pass that moves instructions between blocks.
    pub fn before_motion(&mut self, function: &Function) {
        self.steps.remember_blocks(function);
    }

    /// Call after such a pass.
    pub fn after_motion(&mut self, function: &Function) {
        self.steps.notice_moves(function);
    }

    /// Call before register allocation.
    pub fn before_allocation(&mut self, function: &Function) {
        self.values.find_definitions(function);
        self.steps.before_allocation(function);
    }

    /// Call after it.
    pub fn after_allocation(&mut self, function: &Function, allocator: &Allocator) {
        self.steps.after_allocation(function);
        self.locations.ask_allocator(function, &self.steps, &self.values, allocator);
    }

    /// Call before a pass that reorders allocated instructions within their blocks.
    pub fn before_scheduling(&mut self, function: &Function) {
        self.locations.remember_order(function);
    }

    /// Call after it.
    pub fn after_scheduling(&mut self, function: &Function) {
        self.locations.notice_order(function);
    }

    /// Call once the blocks are in their final order, before the frame is made.
    pub fn before_frame(&mut self, function: &mut Function) {
        self.steps.number(function);
        self.locations.compute(function, &self.steps);
    }

    /// Call after every pass, with the bits that it left intact in each register that it changed, and with the
    /// legalizer if that was the pass.
    pub fn after_pass(&mut self, function: &Function, changes: &[(Reg, u128)], legalizer: Option<&Legalizer>) {
        self.values.follow(function, changes, legalizer);
    }

    /// The true origin of an instruction; see `Steps::number`.
    pub fn true_origin(&self, origin: Origin) -> Origin {
        self.steps.true_origin(origin)
    }

    /// Sums the function up, once it has been emitted.
    pub fn finish(
        mut self,
        ir: View,
        function: &Function,
        layout: &FrameLayout,
        symbols: &SymbolTable,
        code: Code,
    ) -> Summary {
        self.steps.place(code.starts, code.size);
        let mut tree = scopes::Tree::new(ir, self.subprogram, &self.steps);
        let finder = variables::Finder {
            ir,
            function,
            layout,
            symbols,
            values: &self.values,
            steps: &self.steps,
            locations: &self.locations,
        };
        finder.add_variables(&mut tree);
        let (rows, scopes) = tree.finish(&self.steps);
        Summary { symbol: code.symbol, unit: self.unit, size: code.size, rows, scopes, frame: code.frame }
    }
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
