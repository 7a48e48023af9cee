//! The operands and types of the opcodes that all targets share.

use smallvec::SmallVec;

use super::{Check, Stage, require};
use crate::op::*;
use crate::{AtomicOp, Function, Inst, Opcode, Operand, SymbolKind, Ty};

/// The first and the last stage that may have `opcode`.
pub(super) fn stages(opcode: Opcode) -> (Stage, Stage) {
    match opcode {
        _ if opcode.is_generic() => (Stage::Generic, Stage::Legal),
        PHI | KNOWN_ZEXT | KNOWN_SEXT | EXTRACT_PART | GROUP => (Stage::Generic, Stage::Selected),
        INVOKE => (Stage::Generic, Stage::Allocated),
        COPY | CALL | TAIL_CALL | RETURN | JUMP | INLINE_ASM => (Stage::Generic, Stage::LaidOut),
        SPILL | RELOAD => (Stage::Allocated, Stage::LaidOut),
        NO_FRAME | ENTER_FRAME | LEAVE_FRAME => (Stage::LaidOut, Stage::LaidOut),
        UNWINDS_TO => (Stage::LaidOut, Stage::Expanded),
        FRAME_EVENT | ASSEMBLED => (Stage::Expanded, Stage::Expanded),
        _ => (Stage::Generic, Stage::Expanded),
    }
}

/// The operands of `opcode`, as `results=inputs`; `None` if they are free.
///
/// Of registers, `i` is an integer, `f` a float, `t` either, and `v` a vector, all of one type; `c` is a
/// condition, `w` a word, `I` and `F` any integer and any float, `r` any virtual register, and `R` a physical one too.
/// The others are `#` for an immediate, `p` a predicate, `e` an edge, `b` a block, `s` a symbol, `l` a slot, `k` a set
/// of clobbers, `d` a callee and `?` anything. After `*`, the rest repeats.
fn signature(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        PHI => "r=rb*rb",
        COPY => "R=R",
        KNOWN_ZEXT | KNOWN_SEXT => "r=r#",
        UNDEFINED => "R=",
        EXTRACT_PART => "R*R=R#",
        GROUP => "R=R*R",
        ARGUMENTS => "*R=",
        LANDING_PAD => "*R=#",
        CALL => "*R=dk*R",
        INVOKE => "*R=dk*?",
        TAIL_CALL => "=d*R",
        RETURN => "=*R",
        ASSEMBLED => "=#*?",
        INLINE_ASM => "*R=#k*?",
        SPILL => "=Rl",
        RELOAD => "R=l",
        FRAME_EVENT => "=#",
        UNWINDS_TO => "=b",
        JUMP => "=e",
        UNREACHABLE | NO_FRAME | ENTER_FRAME | LEAVE_FRAME | G_TRAP | G_DEBUGTRAP | G_FENCE => "=",
        G_ADD | G_SUB | G_MUL | G_SMULH | G_UMULH | G_SDIV | G_UDIV | G_SREM | G_UREM => "i=ii",
        G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => "i=ii",
        G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT => "i=ii",
        G_SABD | G_UABD | G_SAVG_FLOOR | G_UAVG_FLOOR | G_SAVG_CEIL | G_UAVG_CEIL => "i=ii",
        G_FSHL | G_FSHR => "i=iii",
        G_ABS | G_CTLZ | G_CTTZ | G_CTPOP | G_BSWAP | G_BITREVERSE => "i=i",
        G_SADDO | G_UADDO | G_SSUBO | G_USUBO | G_SMULO | G_UMULO => "ic=ii",
        G_ICMP => "c=pii",
        G_FCMP => "c=pff",
        G_SELECT => "t=ctt",
        G_ADD_PAIR | G_SUB_PAIR => "ww=wwww",
        G_ICMP_PAIR => "c=pwwww",
        G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC => "I=I",
        G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT | G_SADD_NEIGHBOURS | G_UADD_NEIGHBOURS | G_MASK_BITS => "I=i",
        G_SMULL | G_UMULL | G_SADD_PRODUCTS | G_ADD_DISTANCES => "I=ii",
        G_SEXT_INREG | G_ASSERT_ZEXT | G_ASSERT_SEXT => "I=I#",
        G_FREEZE => "t=t",
        G_BITCAST => "r=r",
        G_MERGE => "I=i*i",
        G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FCOPYSIGN | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => "f=ff",
        G_FMA => "f=fff",
        G_FNEG | G_FABS | G_FSQRT | G_FFLOOR | G_FCEIL | G_FTRUNC | G_FROUND | G_FROUNDEVEN => "f=f",
        G_FRINT | G_FNEARBYINT => "f=f",
        G_FPEXT | G_FPTRUNC => "F=F",
        G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT => "I=F",
        G_SITOFP | G_UITOFP => "F=I",
        G_LOAD => "r=w",
        G_ZEXTLOAD | G_SEXTLOAD => "I=w",
        G_STORE => "=rw",
        G_ATOMIC_RMW => "i=wi#",
        G_CMPXCHG => "i=wii",
        G_PREFETCH => "=w###",
        G_GET_SP | G_FRAME_ADDRESS | G_THREAD_POINTER => "w=",
        G_SET_SP => "=w",
        G_TLS_ADDRESS => "w=s",
        G_BRCOND => "=cee",
        G_BRJT => "=ws*e",
        G_BRINDIRECT => "=w*e",
        G_SPLAT => "v=r",
        G_BUILD_VECTOR => "v=*r",
        G_EXTRACT_LANE => "r=vI",
        G_INSERT_LANE => "v=vrI",
        G_SHUFFLE => "r=vv*#",
        G_REDUCE | G_SPLAT_LANE => "r=v#",
        G_LOW_HALF | G_HIGH_HALF => "r=v",
        G_CONCAT => "r=vv",
        G_LOAD_FIELDS => "vv*v=w",
        G_STORE_FIELDS => "=vvr*r",
        G_MASKED_LOAD => "v=Iw",
        G_MASKED_STORE => "=vIw",
        _ => return None,
    })
}

pub(super) fn check(function: &Function, inst: Inst, stage: Stage) -> Check {
    let opcode = function[inst].opcode();
    let Some((results, inputs)) = signature(opcode).and_then(|signature| signature.split_once('=')) else {
        return Ok(());
    };
    if inputs == "I#" && function.inputs(inst).len() == 2 {
        require!(matches!(function.inputs(inst)[1], Operand::Imm(_)), "the width must be an immediate");
    }
    let mut common = None;
    for (what, pattern, operands) in
        [("result", results, function.results(inst)), ("input", inputs, function.inputs(inst))]
    {
        let (fixed, repeated) = pattern.split_once('*').unwrap_or((pattern, ""));
        let fits = operands.len().checked_sub(fixed.len()).is_some_and(|extra| extra.is_multiple_of(repeated.len()));
        require!(fits, "the number of {what}s is wrong");
        for (number, (kind, &operand)) in (1..).zip(fixed.bytes().chain(repeated.bytes().cycle()).zip(operands)) {
            if let Some(expected) = mismatch(function, kind, operand, &mut common) {
                return Err(format!("{what} {number} must be {expected}"));
            }
        }
    }
    table_entries(function, inst)?;
    registers(function, inst, stage)?;
    let regs = function.operands(inst).iter().filter_map(|operand| operand.as_reg());
    let types: SmallVec<[Ty; 6]> = regs.map(|reg| function.ty(reg)).collect();
    relations(function, inst, &types, stage)
}

/// Checks the operands that name registers, where the signature cannot.
fn registers(function: &Function, inst: Inst, stage: Stage) -> Check {
    let (machine, inputs) = (function.machine, function.inputs(inst));
    // Of the registers that a virtual one could be in, this is one with the most parts.
    let member = |operand: Operand| match operand {
        Operand::Reg(reg, _) => {
            let members = machine.class(function.class(reg)).registers.iter().map(|&member| machine.register(member));
            members.max_by_key(|member| member.parts.len()).expect("no class is empty")
        }
        _ => machine.register(operand.phys()),
    };
    let is_register = |input: &Operand| matches!(input, Operand::Reg(..) | Operand::Phys(_));
    let is_general = |operand: Operand| {
        let class = operand.as_reg().map_or_else(|| machine.register(operand.phys()).class, |reg| function.class(reg));
        machine.class(class).superclass == (machine.class_for)(machine.word)
    };
    match function[inst].opcode() {
        INVOKE => {
            let is_edge = |input: &Operand| input.as_edge().is_some();
            let (arguments, edges) = inputs[2..].split_at(inputs.len().saturating_sub(4));
            require!(edges.len() == 2 && edges.iter().all(is_edge), "an invoke must end in two edges");
            require!(arguments.iter().all(is_register), "an argument must be a register");
        }
        COPY | PHI | KNOWN_ZEXT | KNOWN_SEXT if stage >= Stage::Selected => {
            let mut sources = inputs.iter().filter(|input| is_register(input));
            let is_to_general = is_general(function.results(inst)[0]);
            require!(sources.all(|&source| is_general(source) == is_to_general), "a copy must stay in its bank");
        }
        EXTRACT_PART => {
            let last_start = member(inputs[0]).parts.len() as i64 - function.results(inst).len() as i64;
            require!((0..=last_start).contains(&inputs[1].imm()), "the register has no such part");
        }
        GROUP => {
            require!(inputs.len() <= member(function.results(inst)[0]).parts.len(), "the register has fewer parts");
        }
        _ => {}
    }
    Ok(())
}

/// Checks the operands that stand for an entry in one of the function's tables.
fn table_entries(function: &Function, inst: Inst) -> Check {
    let inputs = function.inputs(inst);
    let (table, length) = match function[inst].opcode() {
        LANDING_PAD => ("pad", function.exceptions.pads.len()),
        FRAME_EVENT => ("event", function.frame.events.len()),
        INLINE_ASM | ASSEMBLED => ("asm", function.assembly.len()),
        G_TLS_ADDRESS => {
            let is_local = matches!(inputs[0], Operand::Symbol(symbol, _) if function[symbol].tls.is_some());
            require!(is_local, "the symbol must be thread-local");
            return Ok(());
        }
        G_BRJT => {
            let Operand::Symbol(symbol, _) = inputs[1] else { unreachable!("the signature has been checked") };
            let SymbolKind::JumpTable(table) = function[symbol].kind else {
                return Err("input 2 must be a table".into());
            };
            let is_edge = |&entry| (entry as usize) < inputs.len() - 2;
            require!(
                function.jump_tables[table as usize].entries.iter().all(is_edge),
                "the table names a missing edge"
            );
            return Ok(());
        }
        _ => return Ok(()),
    };
    require!((0..length as i64).contains(&inputs[0].imm()), "{table}{} is not declared", inputs[0].imm());
    Ok(())
}

/// What `operand` should be, if it is not of that `kind`.
fn mismatch(function: &Function, kind: u8, operand: Operand, common: &mut Option<Ty>) -> Option<String> {
    let ty = operand.as_reg().map(|reg| function.ty(reg));
    let (fits, expected) = match kind {
        b'#' => (matches!(operand, Operand::Imm(_)), "an immediate"),
        b'p' => (matches!(operand, Operand::Pred(_)), "a predicate"),
        b'e' => (matches!(operand, Operand::Edge(..)), "an edge"),
        b'b' => (matches!(operand, Operand::Block(_)), "a block"),
        b's' => (matches!(operand, Operand::Symbol(..)), "a symbol"),
        b'l' => (matches!(operand, Operand::Slot(..)), "a slot"),
        b'k' => (matches!(operand, Operand::Clobbers(..)), "a set of clobbers"),
        b'R' => (matches!(operand, Operand::Reg(..) | Operand::Phys(_)), "a register"),
        b'd' => {
            (matches!(operand, Operand::Reg(..) | Operand::Phys(_) | Operand::Symbol(..)), "a register or a symbol")
        }
        b'?' => return None,
        b'i' | b'I' => (ty.is_some_and(|ty| !ty.is_float()), "an integer"),
        b'f' | b'F' => (ty.is_some_and(Ty::is_float), "a float"),
        b'v' => (ty.is_some_and(Ty::is_vector), "a vector"),
        b'w' => (ty == Some(function.machine.word), "a word"),
        b'c' => (ty.is_some_and(|ty| ty == Ty::I1 || ty == Ty::I32 || ty.is_vector() && !ty.is_float()), "a condition"),
        _ => (ty.is_some(), "a virtual register"),
    };
    if !fits {
        return Some(expected.into());
    }
    let ty = ty.filter(|_| matches!(kind, b'i' | b'f' | b't' | b'v'))?;
    let common = *common.get_or_insert(ty);
    (ty != common).then(|| format!("of type {common}"))
}

/// The opcodes that a `G_REDUCE` can name, and whether each is for floats.
#[rustfmt::skip]
const REDUCTIONS: [(Opcode, bool); 15] = [
    (G_ADD, false), (G_MUL, false), (G_AND, false), (G_OR, false), (G_XOR, false),
    (G_SMIN, false), (G_SMAX, false), (G_UMIN, false), (G_UMAX, false),
    (G_FADD, true), (G_FMUL, true), (G_FMINNUM, true), (G_FMAXNUM, true), (G_FMINIMUM, true), (G_FMAXIMUM, true),
];

fn same_lanes(a: Ty, b: Ty) -> bool {
    a.with_element(b) == b
}

/// Whether `scalar` can go into a lane of `vector`, or come out of one.
fn holds_lane(scalar: Ty, vector: Ty) -> bool {
    scalar == vector.element() || scalar.is_scalar_int() && !vector.is_float() && scalar.bits() > vector.bits()
}

/// The rules that the signature cannot state. `types` are those of the registers among the operands.
fn relations(function: &Function, inst: Inst, types: &[Ty], stage: Stage) -> Check {
    let (opcode, inputs) = (function[inst].opcode(), function.inputs(inst));
    let Some(&first) = types.first() else { return Ok(()) };
    let second = types.get(1).copied().unwrap_or(first);
    match opcode {
        PHI => {
            require!(
                stage >= Stage::Selected || types.iter().all(|&ty| ty == first),
                "a phi's values must have its type"
            );
        }
        G_SEXT_INREG | G_ASSERT_ZEXT | G_ASSERT_SEXT => {
            let width = inputs[1].imm();
            require!(width >= 1, "the width must be at least 1");
            require!(width < second.bits().into(), "the width must be under the source's scalar size");
            require!(first == second, "the source and the result must have the same type and lane count");
        }
        G_ICMP | G_ICMP_PAIR | G_FCMP => {
            require!(inputs[0].pred().is_on_floats() == (opcode == G_FCMP), "the predicate is for another type");
            require!(same_lanes(first, second), "the condition must have the lanes of the inputs");
        }
        G_SADDO | G_UADDO | G_SSUBO | G_USUBO | G_SMULO | G_UMULO => {
            require!(same_lanes(first, second), "the condition must have the lanes of the inputs");
        }
        G_SELECT => {
            require!(
                !second.is_vector() || same_lanes(first, second),
                "the condition must have the lanes of the inputs"
            );
        }
        G_BRCOND => {
            require!(!first.is_vector(), "the condition must be a scalar");
        }
        G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => {
            require!(same_lanes(first, second) && first.bits() > second.bits(), "an extension must widen each lane");
        }
        G_TRUNC | G_FPTRUNC => {
            require!(same_lanes(first, second) && first.bits() < second.bits(), "a truncation must narrow each lane");
        }
        G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT | G_SITOFP | G_UITOFP => {
            require!(same_lanes(first, second), "a conversion must keep the lane count");
        }
        G_BITCAST => {
            let is_half = matches!((first, second), (Ty::F16, Ty::I32) | (Ty::I32, Ty::F16));
            require!(first.total_bits() == second.total_bits() || is_half, "a bit cast must keep the width");
        }
        G_SMULL | G_UMULL => {
            let widens = same_lanes(first, second) && first.bits() == 2 * second.bits();
            require!(widens && first.is_vector(), "the result must be a vector with lanes twice as wide");
        }
        G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => {
            let narrows = same_lanes(first, second) && 2 * first.bits() == second.bits();
            require!(narrows && first.is_vector(), "the result must be a vector with lanes half as wide");
        }
        G_SADD_NEIGHBOURS | G_UADD_NEIGHBOURS | G_SADD_PRODUCTS => {
            let pairs = 2 * first.lanes() == second.lanes() && first.bits() == 2 * second.bits();
            require!(pairs, "the result must have half as many lanes, twice as wide");
        }
        G_ADD_DISTANCES => {
            let adds_bytes = (first.bits(), second.bits()) == (64, 8) && first.total_bits() == second.total_bits();
            require!(adds_bytes, "the result must have a lane of 64 bits for each eight bytes");
        }
        G_MASKED_LOAD | G_MASKED_STORE => {
            require!(same_lanes(first, second), "the condition must have a lane for each of the value's");
        }
        G_MASK_BITS => {
            require!(first == Ty::I32 && second.is_vector(), "the bits of a vector must go to an i32");
        }
        G_LOAD_FIELDS | G_STORE_FIELDS => {
            let (&address, fields) = types.split_last().expect("the signature has been checked");
            let are_alike = fields.len() <= 4 && fields.iter().all(|&field| field == first);
            require!(are_alike && address == function.machine.word, "there must be two to four fields, and an address");
        }
        G_PREFETCH => {
            let is_known = inputs[1..].iter().zip([1, 3, 1]).all(|(input, most)| (0..=most).contains(&input.imm()));
            require!(is_known, "no prefetch has these numbers");
        }
        KNOWN_ZEXT | KNOWN_SEXT => {
            require!((1..second.bits().into()).contains(&inputs[1].imm()), "the width is out of range");
        }
        G_BSWAP => {
            require!(first.bits().is_multiple_of(16), "a byte swap needs an even number of bytes");
        }
        G_MERGE => {
            let covers = inputs.len() as u64 * u64::from(second.bits()) >= first.bits().into();
            require!(
                covers && !first.is_vector() && !second.is_vector(),
                "the pieces must be scalars that cover the result"
            );
        }
        G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE | G_ATOMIC_RMW | G_CMPXCHG => access(function, inst, first)?,
        G_SPLAT | G_BUILD_VECTOR => {
            require!(
                opcode == G_SPLAT || inputs.len() == first.lanes() as usize,
                "there must be one input for each lane"
            );
            require!(types[1..].iter().all(|&scalar| holds_lane(scalar, first)), "an input does not fit the lanes");
        }
        G_INSERT_LANE => {
            require!(holds_lane(types[2], first), "the scalar does not fit the lanes");
        }
        G_EXTRACT_LANE | G_REDUCE => {
            require!(holds_lane(first, second), "the result does not fit the lanes");
            let mut rows = REDUCTIONS.iter().filter(|(_, on_floats)| *on_floats == second.is_float());
            let is_known = opcode != G_REDUCE || rows.any(|(known, _)| known.row() as i64 == inputs[1].imm());
            require!(is_known, "no reduction of this type has this number");
        }
        G_SHUFFLE => {
            require!(first == second.with_lanes(inputs.len() as u32 - 2), "there must be one index for each lane");
            let lanes = -1..2 * i64::from(second.lanes());
            require!(inputs[2..].iter().all(|index| lanes.contains(&index.imm())), "an index is out of range");
        }
        G_SPLAT_LANE => {
            require!((0..second.lanes().into()).contains(&inputs[1].imm()), "the lane is out of range");
        }
        G_LOW_HALF | G_HIGH_HALF => {
            require!(first.with_lanes(2 * first.lanes()) == second, "the result must have half the lanes");
        }
        G_CONCAT => {
            require!(second.with_lanes(2 * second.lanes()) == first, "the result must have twice the lanes");
        }
        _ => {}
    }
    Ok(())
}

fn access(function: &Function, inst: Inst, ty: Ty) -> Check {
    let (opcode, bytes) = (function[inst].opcode(), function[inst].access.bytes);
    require!((1..=ty.bytes()).contains(&bytes), "the access must have at least one byte, and no more than {ty}");
    let extends = matches!(opcode, G_ZEXTLOAD | G_SEXTLOAD);
    require!(!extends || bytes * 8 < ty.total_bits(), "an extending load must be narrower than its type");
    let is_operation = |input: Operand| (0..=AtomicOp::UMin as i64).contains(&input.imm());
    require!(opcode != G_ATOMIC_RMW || is_operation(function.inputs(inst)[2]), "no atomic operation has this number");
    Ok(())
}
