//! What the passes over one function know of the rest of the module.

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use extant_ir::{Body, EntityRef, FunctionType, Global, GlobalId, Intrinsic, Linkage, Module, Type};

use crate::declarations::{Declarations, Undeclared};
use crate::effects::Effects;
use crate::library::Library;

/// What a caller needs to know of a body.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Its cost, if nothing is known of its arguments.
    pub cost: u32,
    /// The cost of all that was optimised to make it: its own, and that of each body that was inlined on the way.
    pub effort: u32,
    /// The size of its fixed stack objects.
    pub frame_bytes: u64,
    /// Whether it cannot be inlined at all.
    pub is_fixed: bool,
    /// Whether it is inlined only where that is required.
    pub is_awkward: bool,
    /// Whether it allocates on the stack as it runs.
    pub has_dynamic_alloca: bool,
    /// Whether it catches exceptions, or cleans up after them.
    pub has_landing_pad: bool,
    /// Whether it passes vectors to other functions, in a way that may depend on its features.
    pub passes_vectors: bool,
}

/// A function that the optimiser is done with, but for its last passes. Threads share it.
#[derive(Clone)]
pub struct Finished {
    /// Its code.
    pub body: Body,
    /// What a call of it may do.
    pub effects: Effects,
    /// What a caller needs to know to inline it.
    pub shape: Shape,
    /// Whether another walk of the simplifier would gain.
    pub is_stale: bool,
}

/// The facts about a module that all threads share.
#[derive(Default)]
pub struct Program {
    /// Whether each function is treated as `optsize`.
    pub prefers_size: bool,
    /// Whether the module names any function that returns twice.
    pub has_setjmp: bool,
    /// Whether the module has its own `memset` or `memcpy`, whose loop must not become a call of itself.
    pub defines_transfers: bool,
    /// Whether another object may replace a definition that is not `dso_local`.
    allows_interposition: bool,
    /// What each function's attributes and name say.
    pub declared: SecondaryMap<GlobalId, (Effects, Option<Library>)>,
    declarations: Declarations,
    intrinsics: Vec<(Intrinsic, Type, GlobalId)>,
    /// The place of each function in the order in which they are optimised, from 1.
    pub rank: SecondaryMap<GlobalId, u32>,
    /// The variables that have turned out never to be written.
    pub is_new_constant: SecondaryMap<GlobalId, bool>,
    /// Whether a function is on a cycle of the call graph.
    pub is_recursive: SecondaryMap<GlobalId, bool>,
    /// Whether a function is internal, and is named only by one call.
    pub has_one_call: SecondaryMap<GlobalId, bool>,
    /// Small functions as they were before their turn, for the callers that come earlier.
    pub drafts: SecondaryMap<GlobalId, Option<Box<Finished>>>,
    /// By global. A function waits for those of a lower rank, and never looks at the others. So its code does not
    /// depend on the timing of threads.
    pub finished: Vec<OnceLock<Option<Finished>>>,
}

/// The types that passes may make minimums and the like of.
pub const USUAL_INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

impl Program {
    /// Adds to `module` the intrinsics that passes may call. They go again if none does.
    pub fn new(module: &mut Module, prefers_size: bool) -> Program {
        let mut program = Program { prefers_size, ..Program::default() };
        program.allows_interposition = module.int_flag("SemanticInterposition").is_some_and(|value| value != 0);
        program.declare_intrinsics(module);
        for (id, global) in &module.globals {
            let Some(function) = global.as_function() else { continue };
            program.has_setjmp |= function.intrinsic == Some(Intrinsic::EhSjljSetjmp);
            program.defines_transfers |=
                function.defined && matches!(&*global.name, b"memset" | b"memcpy" | b"memmove");
            program.declared[id] = (Effects::declared(module.view(), function), Library::of(module.view(), global));
        }
        program.has_setjmp |= module.mentions_attribute(extant_ir::Attr::ReturnsTwice);
        program
    }

    fn declare_intrinsics(&mut self, module: &mut Module) {
        use Intrinsic::*;
        self.declarations = Declarations::of(module);
        let (word, ptr) = (Type::int(module.layout().pointer_bits()), Type::PTR);
        let mut declare = |intrinsic: Intrinsic, overloads: &[Type], result, params: &[Type]| {
            let ty = FunctionType { result, params, variadic: false };
            self.intrinsics.push((
                intrinsic,
                overloads[0],
                self.declarations.declare(module, intrinsic, overloads, ty),
            ));
        };
        for intrinsic in [Memcpy, Memmove] {
            declare(intrinsic, &[ptr, ptr, word], Type::VOID, &[ptr, ptr, word, Type::I1]);
        }
        declare(Memset, &[ptr, word], Type::VOID, &[ptr, Type::I8, word, Type::I1]);
        for intrinsic in [LifetimeStart, LifetimeEnd, StackRestore] {
            declare(intrinsic, &[ptr], Type::VOID, &[ptr]);
        }
        declare(StackSave, &[ptr], ptr, &[]);
        for ty in USUAL_INTEGERS {
            for (intrinsic, count) in [(SMin, 2), (SMax, 2), (UMin, 2), (UMax, 2), (Fshl, 3), (Fshr, 3)] {
                declare(intrinsic, &[ty], ty, &[ty; 3][..count]);
            }
            declare(Abs, &[ty], ty, &[ty, Type::I1]);
        }
    }

    /// Declares the callees of `calls`, which are in `body`.
    pub fn complete(&mut self, module: &mut Module, body: &mut Body, calls: &[Undeclared]) {
        for call in calls {
            let callee = self.declarations.complete(module, body, call);
            let function = module[callee].as_function().expect("an intrinsic is a function");
            self.declared[callee].0 = Effects::declared(module.view(), function);
        }
    }

    /// The declaration of `intrinsic` for operands of type `ty`.
    pub fn intrinsic(&self, intrinsic: Intrinsic, ty: Type) -> Option<GlobalId> {
        self.intrinsics.iter().find(|entry| (entry.0, entry.1) == (intrinsic, ty)).map(|entry| entry.2)
    }

    /// `callee`, if it is optimised before `caller`.
    pub fn finished(&self, caller: GlobalId, callee: GlobalId) -> Option<&Finished> {
        let is_earlier = (1..self.rank[caller]).contains(&self.rank[callee]);
        self.finished.get(callee.index()).filter(|_| is_earlier)?.wait().as_ref()
    }

    /// What the second round has made of `function`, once that is over.
    pub fn summary(&self, function: GlobalId) -> Option<&Finished> {
        self.finished[function.index()].get()?.as_ref()
    }

    /// Whether the linker may replace `global` by something that behaves differently.
    pub fn is_interposable(&self, global: &Global) -> bool {
        match global.linkage {
            Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak | Linkage::Appending => true,
            Linkage::External => self.allows_interposition && !global.dso_local,
            _ => false,
        }
    }

    /// Whether the definition here is the one that will be used. Another copy of an `_odr` one may be less refined.
    pub fn is_exact(&self, global: &Global) -> bool {
        (global.linkage.is_local() || global.linkage == Linkage::External) && !self.is_interposable(global)
    }
}

/// Whether `intrinsic` is a floating-point operation that is cheap on most targets.
pub fn is_plain_math(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, FMulAdd | FAbs | CopySign | MinNum | MaxNum | Sqrt | IsFpClass | FpToSiSat | FpToUiSat)
}
