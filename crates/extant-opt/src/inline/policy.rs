//! Which calls to inline. Costs are in instructions, and the thresholds are near LLVM's.

use cranelift_entity::SecondaryMap;
use extant_edit::cost::CALL;
use extant_edit::editor::Editor;
use extant_edit::program::Finished;
use extant_ir::support::{self, Support};
use extant_ir::{
    Attr, AttrBuilder, AttrSet, Block, Global, GlobalId, GlobalKind, Inst, Module, Opcode, TailKind, View,
};
use smallvec::SmallVec;

use super::Inlining;
use super::estimate::{Estimate, Known};

/// What a call may grow by: usually; with `inlinehint`; where it rarely runs or code should be small.
const USUAL: u32 = 30;
const HINTED: u32 = 50;
/// In a loop, each of those counts for this many times as much.
const IN_LOOP: u32 = 2;
const RARE: u32 = 9;
/// Nobody expects constant arguments to leave less of a callee than one part in this many.
const MAX_SHRINKING: u32 = 6;
/// The only call of an internal function takes the function away.
const ONLY_CALL: u32 = 3000;
/// That does not hold once its code has been through the passes this many times, on average.
const MAX_REPEATS: u32 = 12;
/// The frame that a callee may bring: to any caller, and to one that may recurse.
const MAX_FRAME_BYTES: [u64; 2] = [1 << 16, 1 << 10];
/// A branch that goes one way this many times as often as the other leaves the other rare.
const RARELY: u64 = 50;

/// What one function may still grow by. It bounds the work on any input.
pub(crate) struct Budget {
    optional: u32,
    required: u32,
}

impl Budget {
    pub fn new(editor: &Editor) -> Budget {
        let size = editor.body.inst_count() as u32;
        Budget { optional: size.saturating_mul(8).saturating_add(10_000), required: 1 << 20 }
    }
}

pub(crate) fn is_always_inlined(view: View, global: &Global) -> bool {
    global.as_function().is_some_and(|function| view.attrs(function.attributes.function).has(Attr::AlwaysInline))
}

/// What is known of each argument of `call`.
pub(super) fn arguments(editor: &Editor, call: Inst) -> SmallVec<[Known; 8]> {
    let view = editor.view();
    let is_function = |id: GlobalId| view.module[id].as_function().is_some_and(|function| function.defined);
    let known = |&arg: &extant_ir::Value| match editor.resolve(arg) {
        _ if editor.limits.is_null_valid => Known::Nothing,
        arg if arg == extant_ir::Value::zero(extant_ir::Type::PTR) => Known::Number(0),
        arg if arg.as_global().is_some_and(is_function) => Known::Function,
        arg if editor.producer(editor.strip_offsets(arg).0, Opcode::Alloca).is_some() && is_inside(editor, arg) => {
            Known::Stack
        }
        arg => view.as_u64(arg).map_or(Known::Nothing, Known::Number),
    };
    view.call(call).map_or(&[][..], |call| call.args).iter().map(known).collect()
}

fn is_inside(editor: &Editor, pointer: extant_ir::Value) -> bool {
    let (base, offset) = editor.strip_offsets(pointer);
    editor.extent(base).is_some_and(|(size, _)| offset as u64 <= size)
}

/// The calls to inline, in program order within each block.
pub(super) fn choose<'a>(
    editor: &Editor<'a>,
    inlining: Inlining,
    budget: &mut Budget,
    estimate: &mut Estimate,
) -> Vec<(Inst, &'a Finished)> {
    let (view, mut chosen, mut is_rare) = (editor.view(), Vec::new(), SecondaryMap::<Block, bool>::new());
    for &block in editor.graph.cfg.order() {
        is_rare[block] = is_rare_block(editor, block, &is_rare);
        for inst in view.insts(block).filter(|&inst| matches!(view[inst].opcode, Opcode::Call | Opcode::Invoke)) {
            let Some((callee, is_required)) = candidate(editor, inst, inlining) else { continue };
            let limit = if is_required {
                budget.required
            } else {
                threshold(editor, inst, callee, is_rare[block], editor.graph.loops.depth(block) > 0)
                    .min(budget.optional)
            };
            let args = arguments(editor, inst);
            let most = if is_required { limit } else { limit + limit / 2 };
            let has_news = args.iter().any(|&known| known != Known::Nothing);
            let cost = match callee.shape.cost {
                cost if cost <= limit => Some(cost),
                cost if cost > most.saturating_mul(if has_news { MAX_SHRINKING } else { 1 }) && !is_required => None,
                // Code with no branches gives more to the code around it.
                _ => estimate
                    .run(callee.body.view(editor.module), &args, most)
                    .filter(|&cost| cost <= limit || !estimate.has_branches && !is_rare[block]),
            };
            if let Some(cost) = cost {
                let left = if is_required { &mut budget.required } else { &mut budget.optional };
                *left = left.saturating_sub(cost + 1);
                chosen.extend((*left > 0).then_some((inst, callee)));
            }
        }
    }
    chosen
}

/// Whether `block` cleans up after an exception, or is reached only by unlikely edges.
fn is_rare_block(editor: &Editor, block: Block, is_rare: &SecondaryMap<Block, bool>) -> bool {
    let cfg = &editor.graph.cfg;
    let is_unlikely = |from: Block| match (editor.branch(from), editor.body[editor.terminator(from)].opcode) {
        (Some((_, [yes, _])), _) => editor.weights(editor.terminator(from)).is_some_and(|weights| {
            weights[usize::from(yes != block)].saturating_mul(RARELY) < weights[usize::from(yes == block)]
        }),
        (_, opcode) => opcode == Opcode::Invoke && editor.body.successors(from).next() != Some(block),
    };
    let mut entries = cfg.predecessors(block).iter().filter(|&&from| cfg.position(from) < cfg.position(block));
    block != Block::ENTRY && entries.all(|&from| is_rare[from] || is_unlikely(from))
}

/// The body that `inst` calls, if it may be inlined, and whether it must be.
fn candidate<'a>(editor: &Editor<'a>, inst: Inst, inlining: Inlining) -> Option<(&'a Finished, bool)> {
    let (view, program, call) = (editor.view(), editor.program, editor.body.call(inst)?);
    let (id, function) = (call.callee.as_global()?, view.called_function(call).filter(|function| function.defined)?);
    let (site, theirs, ours) =
        (view.attrs(call.site.attributes.function), view.attrs(function.attributes.function), view.function_attrs());
    let is_required = site.has(Attr::AlwaysInline) || theirs.has(Attr::AlwaysInline) && !site.has(Attr::NoInline);
    let is_unwanted = inlining != Inlining::Profitable
        || site.has(Attr::NoInline)
        || theirs.has(Attr::NoInline)
        || editor.limits.calls_setjmp;
    let is_plain_call = call.site.tail != Some(TailKind::MustTail)
        && call.site.bundles.is_empty()
        && call.site.call_conv == function.call_conv;
    let is_plain_callee = function.gc.is_none()
        && function.prefix.is_none()
        && function.prologue.is_none()
        && !theirs.has(Attr::Naked)
        && !theirs.has(Attr::ReturnsTwice);
    (id != view.id()
        && (is_required || !is_unwanted)
        && is_plain_call
        && is_plain_callee
        && !program.is_interposable(&view.module[id]))
    .then_some(())?;
    let callee = program.finished(view.id(), id).or(program.drafts[id].as_deref())?;
    let shape = &callee.shape;
    let passes_oddly = (0..call.args.len()).any(|index| {
        let [here, there] =
            [call.site.attributes, function.attributes].map(|attributes| view.param_attrs(attributes, index));
        [Attr::InAlloca, Attr::Preallocated, Attr::SwiftError].into_iter().any(|attr| there.has(attr))
            || here.has(Attr::ByVal) && !there.has(Attr::ByVal)
    });
    let fits_frame = shape.frame_bytes <= MAX_FRAME_BYTES[usize::from(program.is_recursive[view.id()])];
    let is_possible = !shape.is_fixed
        && !passes_oddly
        && (!shape.has_landing_pad || function.personality == view.function().personality);
    let is_same_kind = function.attributes.function == view.function().attributes.function
        || is_compatible(ours, theirs, shape.passes_vectors, is_required);
    (is_possible && is_same_kind && (is_required || fits_frame && !shape.is_awkward)).then_some((callee, is_required))
}

fn threshold(editor: &Editor, inst: Inst, callee: &Finished, is_rare: bool, is_in_loop: bool) -> u32 {
    let (view, Some(call)) = (editor.view(), editor.body.call(inst)) else { return 0 };
    let saved = CALL + call.args.len() as u32;
    let ends_badly = view[editor.terminator(editor.block_of(inst))].opcode == Opcode::Unreachable;
    let is_fresh = callee.shape.effort / MAX_REPEATS <= callee.shape.cost.max(HINTED);
    let factor = if is_in_loop { IN_LOOP } else { 1 };
    let is_cold = view.call_has(call, Attr::Cold);
    saved
        + match () {
            () if ends_badly
                || view.function_attrs().has(Attr::MinSize) && !editor.program.has_one_call[callee.body.id()] =>
            {
                0
            }
            () if editor.program.has_one_call[callee.body.id()] && is_fresh && !is_cold => ONLY_CALL,
            () if is_rare || is_cold || editor.limits.prefers_size => RARE,
            () if view.call_has(call, Attr::InlineHint) => HINTED * factor,
            () => USUAL * factor,
        }
}

/// The keywords that ask for something of all the code in a function. A stack protector's three levels are apart.
const DEMANDS: [Attr; 12] = [
    Attr::NullPointerIsValid,
    Attr::StrictFp,
    Attr::NoRedZone,
    Attr::NoImplicitFloat,
    Attr::SafeStack,
    Attr::ShadowCallStack,
    Attr::SpeculativeLoadHardening,
    Attr::SanitizeMemTag,
    Attr::FnRetThunkExtern,
    Attr::SanitizeAddress,
    Attr::SanitizeThread,
    Attr::SanitizeMemory,
];
const PROTECTORS: [Attr; 3] = [Attr::Ssp, Attr::SspStrong, Attr::SspReq];

fn protection(set: AttrSet) -> Option<usize> {
    PROTECTORS.iter().rposition(|&level| set.has(level))
}

/// The string attributes of `callee` that ask for something of all its code.
fn demands(callee: AttrSet<'_>) -> impl Iterator<Item = (&[u8], &[u8])> {
    // These are about a function's own symbol or frame, or are compared apart.
    const OWN: [&[u8]; 10] = [
        b"stackrealign",
        b"stack-protector-buffer-size",
        b"dontcall-error",
        b"dontcall-warn",
        b"frame-pointer",
        b"implicit-section-name",
        b"warn-stack-size",
        b"target-cpu",
        b"target-features",
        b"disable-tail-calls",
    ];
    callee.strings().filter(|&(name, value)| {
        (support::of_string(name, value) != Support::Harmless || name.starts_with(b"denormal-fp-math"))
            && !OWN.contains(&name)
    })
}

/// Whether the code of a function with the attributes `theirs` keeps its meaning and its protection in one with `ours`.
fn is_compatible(ours: AttrSet, theirs: AttrSet, passes_vectors: bool, is_required: bool) -> bool {
    let [own_features, features] = [ours, theirs].map(|set| set.string("target-features").unwrap_or_default());
    let is_present = |feature: &[u8]| {
        !feature.starts_with(b"+") || own_features.split(|&byte| byte == b',').any(|own| own == feature)
    };
    // What the caller turns off, the callee's processor may have.
    let is_lacking = |own: &[u8]| {
        !own.starts_with(b"-")
            || features.is_empty()
            || features.split(|&byte| byte == b',').any(|feature| feature == own)
    };
    let has_features = features == own_features
        || features.split(|&byte| byte == b',').all(is_present)
            && (is_required || !passes_vectors && own_features.split(|&byte| byte == b',').all(is_lacking));
    let has_cpu = is_required || theirs.string("target-cpu").is_none_or(|cpu| ours.string("target-cpu") == Some(cpu));
    has_features
        && has_cpu
        && protection(theirs) <= protection(ours)
        && (is_required || theirs.has(Attr::StrictFp) == ours.has(Attr::StrictFp))
        && DEMANDS.iter().all(|&attr| !theirs.has(attr) || ours.has(attr))
        && demands(theirs).all(|demand| ours.strings().any(|own| own == demand || is_required && own.0 == demand.0))
}

/// Gives `caller` what it needs to take the code of `callee`: its personality, and if it must be inlined, its demands.
pub(crate) fn inherit_attributes(module: &mut Module, caller: GlobalId, callee: GlobalId) {
    let (view, mut builder) = (module.view(), AttrBuilder::default());
    let (Some(own), Some(other)) = (module[caller].as_function(), module[callee].as_function()) else { return };
    let (personality, mut attributes) =
        (own.personality.or(other.personality.filter(|_| other.defined)), own.attributes);
    let (ours, theirs) = (view.attrs(attributes.function), view.attrs(other.attributes.function));
    if theirs.has(Attr::AlwaysInline) && attributes.function != other.attributes.function {
        DEMANDS.into_iter().filter(|&attr| theirs.has(attr) && !ours.has(attr)).for_each(|attr| builder.add(attr));
        demands(theirs)
            .filter(|&(name, _)| ours.strings().all(|own| own.0 != name))
            .for_each(|(name, value)| builder.add_string(name, value));
        let level = protection(theirs).filter(|&level| Some(level) > protection(ours));
        if !builder.is_empty() || level.is_some() {
            builder.add_all(ours);
            level.inspect(|&level| {
                PROTECTORS.into_iter().for_each(|attr| _ = builder.remove(attr));
                builder.add(PROTECTORS[level]);
            });
            attributes.function = module.interner().attr_set(&mut builder);
        }
    }
    if let GlobalKind::Function(function) = &mut module[caller].kind {
        (function.personality, function.attributes) = (personality, attributes);
    }
}
