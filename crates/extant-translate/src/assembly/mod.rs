//! Inline assembly: gives its operands the places that their constraints ask for. The text is [assembled](extant_asm)
//! once those are known.

mod constraint;
mod exits;
mod intrinsics;

use std::ops::Range;

use extant_abi::{Regs, join_bits, split_bits};
use extant_asm::template::{self, Binding};
use extant_ir::{self as ir, Attr, Call, InlineAsm, Opcode as Ir, Value};
use extant_mir::{Access, Constraint, Leaf, Operand, PhysReg, Reg, Symbol, SymbolKind, Ty, Units, op};

use self::constraint::{Parsed, braced};
pub use self::intrinsics::AsmIntrinsic;
use super::Lowering;
use super::stacked::Stacked;

/// Clobbers that every statement is taken to have.
const IMPLIED_CLOBBERS: [&str; 6] = ["memory", "cc", "dirflag", "fpsr", "flags", "nzcv"];
/// The inputs that precede the operands: the statement and its clobbers.
const LEADING_INPUTS: usize = 2;

/// The registers that hold an operand.
#[derive(Clone, Copy)]
struct Placement {
    piece: Ty,
    count: u32,
    /// The register of each piece, unless any will do.
    fixed: Option<[PhysReg; 2]>,
}

/// An output in registers.
struct Output {
    ty: Ty,
    placement: Placement,
    /// Its place among the instruction's results.
    results: Range<usize>,
    /// Where it is stored, if it is not a result of the call.
    address: Option<Reg>,
    /// Whether the template itself writes those results.
    is_in_place: bool,
}

#[derive(Default)]
struct AsmCall {
    results: Vec<Operand>,
    inputs: Vec<Operand>,
    /// One for each output constraint; none for those in memory.
    outputs: Vec<Option<Output>>,
    /// The name of each output that has to be copied, and the result that takes it.
    read_out: Vec<(String, Binding)>,
    clobbered: Units,
    /// The [adjacent pairs](extant_asm::Assembler::adjacent_pairs) that nothing has taken yet.
    free_pairs: Vec<[PhysReg; 2]>,
    /// What each operand's number stands for. Until all results are known, the index of an input counts only inputs.
    bindings: Vec<(Binding, Side)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Result,
    Input,
}

impl Placement {
    fn binding(self, index: usize, ty: Ty) -> Binding {
        if self.count == 1 { Binding::Register(index, ty.total_bits()) } else { Binding::Pair(index) }
    }
}

impl AsmCall {
    fn with_pair(&mut self, placement: Placement) -> Placement {
        Placement { fixed: if placement.count == 2 { self.free_pairs.pop() } else { placement.fixed }, ..placement }
    }

    fn add_address(&mut self, address: Reg) {
        self.bindings.push((Binding::Memory(self.inputs.len()), Side::Input));
        self.inputs.push(address.into());
    }

    fn bindings(&self) -> Vec<Binding> {
        let skipped = self.results.len() + LEADING_INPUTS;
        let settle = |&(binding, side): &(Binding, Side)| match binding {
            Binding::Register(index, bits) if side == Side::Input => Binding::Register(index + skipped, bits),
            Binding::Pair(index) if side == Side::Input => Binding::Pair(index + skipped),
            Binding::Memory(index) => Binding::Memory(index + skipped),
            _ => binding,
        };
        self.bindings.iter().map(settle).collect()
    }

    /// A clobber may happen at any time, so it must spare the results as well as the inputs.
    fn keep_results_from_clobbers(&mut self) {
        for result in self.results.iter_mut().filter(|_| self.clobbered != 0) {
            if let Operand::Reg(reg, Constraint::Any) = *result {
                *result = Operand::Reg(reg, Constraint::Early);
            }
        }
    }
}

impl Lowering<'_> {
    /// Keeps the code generator from moving memory accesses across this point.
    pub(super) fn compiler_barrier(&mut self) {
        self.emit_statement(b"", &AsmCall::default());
    }

    /// Translates a function that is only assembly, and has no frame.
    pub(super) fn naked_function(&mut self, order: &[ir::Block]) {
        let ir = self.ir;
        for inst in order.iter().flat_map(|&block| ir.body.insts(block)) {
            self.builder.origin = extant_mir::Origin(inst.as_u32());
            let callee = ir.call(inst).and_then(|call| ir.constant(call.callee));
            match (ir.body[inst].opcode, callee, ir.operands(inst)) {
                (Ir::Call, Some(ir::Const::InlineAsm(_)), _) | (Ir::Unreachable, ..) | (Ir::Ret, _, []) => {
                    self.instruction(inst)
                }
                (Ir::Call, ..)
                    if matches!(ir.intrinsic(inst), Some(ir::Intrinsic::Trap | ir::Intrinsic::DebugTrap)) =>
                {
                    self.instruction(inst)
                }
                // The blocks are in reverse postorder, so a jump that makes no loop leads to the next.
                (Ir::Br, _, [_]) if ir.block_of(inst) != order.last().copied() => {}
                (Ir::Alloca, ..) => {}
                _ => return self.reject("anything but assembly, jumps forward and traps in a `naked` function"),
            }
        }
    }

    pub(super) fn inline_assembly(&mut self, inst: ir::Inst, call: Call, assembly: InlineAsm) {
        if let Err(what) = self.statement(inst, call, assembly) {
            self.reject(what);
        }
    }

    fn statement(&mut self, inst: ir::Inst, call: Call, assembly: InlineAsm) -> Result<(), String> {
        let source = str::from_utf8(assembly.template.trim_ascii()).map_err(|_| "inline assembly that is not UTF-8")?;
        if assembly.can_unwind && !source.is_empty() {
            return Err("inline assembly that can unwind".into());
        }
        let is_naked = self.ir.function_attrs().has(Attr::Naked);
        if is_naked && !call.args.iter().all(|arg| arg.is_const()) {
            return Err("an operand that is not constant, in a `naked` function,".into());
        }
        let (target, text) = (self.target, String::from_utf8_lossy(assembly.constraints));
        let (labels, constraints): (Vec<&str>, _) = text.split_terminator(',').partition(|text| text.starts_with('!'));
        let (assembler, mut source) = (extant_asm::assembler(target)?, source.to_owned());
        let free_pairs = self.unnamed_pairs(assembler.adjacent_pairs(&source), &constraints);
        let mut statement = AsmCall { free_pairs, ..AsmCall::default() };
        let stacked = self.add_operands(&mut statement, inst, call, &constraints)?;
        if !stacked.is_empty() {
            let is_plain = statement.outputs.is_empty() && statement.clobbered == 0 && labels.is_empty();
            let wrapped =
                stacked.wrap(&source, statement.bindings.len()).filter(|_| is_plain && !assembly.intel_dialect);
            let addresses;
            (source, addresses) = wrapped.ok_or("this mix of operands on the register stack and others")?;
            addresses.into_iter().for_each(|address| statement.add_address(address));
        }
        let exit = (!labels.is_empty()).then(|| self.add_labels(&mut statement, labels.len(), assembler, &mut source));
        statement.add_copies(assembler, &mut source);
        statement.keep_results_from_clobbers();
        if is_naked {
            statement.clobbered = 0;
            if statement.results.iter().chain(&statement.inputs).any(|operand| operand.as_reg().is_some()) {
                return Err("an operand in a register, in a `naked` function,".into());
            }
        } else if target.object_machine().bytes_pushed_by_call() > 0
            && (assembly.align_stack || source.contains("call"))
        {
            // A frame that holds something is aligned as a call needs.
            self.local(1, 0);
        }
        let unique = format!("{}0{:08}", self.ir.body.id().as_u32() + 1, self.builder.assembly.len());
        let bound =
            template::bind(&source, &statement.bindings(), assembly.intel_dialect && !source.is_empty(), &unique);
        self.emit_statement(bound.map_err(|what| format!("in inline assembly, {what}"))?.as_bytes(), &statement);
        let mut results = self.collect_outputs(&statement);
        results.extend(self.stacked_results(&stacked));
        self.define_all(inst, &results);
        exit.into_iter().for_each(|exit| self.branch_to_labels(inst, exit));
        Ok(())
    }

    /// Those of `pairs` that no constraint names a part of, the best last.
    fn unnamed_pairs(&self, pairs: &[[PhysReg; 2]], constraints: &[&str]) -> Vec<[PhysReg; 2]> {
        let named = |text: &&str| self.target.named_register(Parsed::new(text).register()?, self.word);
        let is_free = |pair: &[PhysReg; 2]| !constraints.iter().filter_map(named).any(|(used, _)| pair.contains(&used));
        pairs.iter().rev().copied().filter(is_free).collect()
    }

    fn add_operands(
        &mut self,
        statement: &mut AsmCall,
        inst: ir::Inst,
        call: Call,
        constraints: &[&str],
    ) -> Result<Stacked, String> {
        let layout = self.layout(self.ir.body[inst].ty);
        let (mut types, mut args) = (layout.iter().map(|&(ty, _)| ty), call.args.iter().copied().enumerate());
        let mut stacked = Stacked::default();
        for &constraint in constraints {
            let parsed = Parsed::new(constraint);
            let tied = stacked.tied_depth(parsed.codes).inspect(|&depth| stacked.pop(depth));
            let depth = tied.or_else(|| self.target.stack_depth(parsed.register()?)).filter(|_| !parsed.is_indirect);
            let added = if let Some(depth) = depth {
                if constraint.starts_with('~') {
                    stacked.pop(depth);
                    continue;
                }
                statement.bindings.push((Binding::Unnameable("naming an operand on the register stack"), Side::Result));
                if parsed.is_output {
                    types.next().and_then(|ty| self.stack_output(&mut stacked, depth, ty))
                } else {
                    let value = args.next().filter(|&(_, arg)| self.layout(self.ir.type_of(arg)).len() == 1);
                    value.map(|(_, arg)| self.value(arg)).and_then(|value| self.stack_input(&mut stacked, depth, value))
                }
            } else if let Some(name) = constraint.strip_prefix('~') {
                self.add_clobber(statement, name)
            } else if parsed.is_indirect {
                let is_tied = constraints.iter().any(|other| other.parse() == Ok(statement.outputs.len()));
                args.next().and_then(|(index, arg)| self.add_indirect(statement, &parsed, is_tied, call, index, arg))
            } else if parsed.is_output {
                types.next().and_then(|ty| self.add_output(statement, &parsed, ty, None))
            } else {
                args.next().and_then(|(_, arg)| self.add_argument(statement, &parsed, arg))
            };
            added.ok_or_else(|| format!("the constraint \"{constraint}\" on this operand"))?;
        }
        if types.next().is_some() || args.next().is_some() {
            return Err("inline assembly with fewer constraints than operands".into());
        }
        // Before version 15, LLVM passed the labels of `asm goto` in this way.
        let is_block = |operand: &Operand| matches!(operand, &Operand::Symbol(symbol, _) if matches!(self.builder[symbol].kind, SymbolKind::BlockAddress { .. }));
        if self.ir.body[inst].opcode == Ir::CallBr && statement.inputs.iter().any(is_block) {
            return Err("a `blockaddress` as an operand of `asm goto`".into());
        }
        Ok(stacked)
    }

    fn emit_statement(&mut self, template: &[u8], statement: &AsmCall) {
        let number = Operand::Imm(self.builder.assembly.len() as i64);
        self.builder.assembly.push(template.to_vec());
        let leading: [Operand; LEADING_INPUTS] = [number, self.builder.clobbers(statement.clobbered)];
        self.builder.emit(op::INLINE_ASM, &statement.results[..], &[&leading, &statement.inputs[..]].concat()[..]);
    }

    /// Stores the indirect outputs, and gives the others.
    fn collect_outputs(&mut self, statement: &AsmCall) -> Regs {
        let mut direct = Regs::new();
        for output in statement.outputs.iter().flatten() {
            let pieces: Regs = statement.results[output.results.clone()].iter().map(|result| result.reg()).collect();
            let value = join_bits(&mut self.builder, output.ty, None, &pieces);
            match output.address {
                Some(address) => self.store_value(value, address, Access::default()),
                None => direct.push(value),
            }
        }
        direct
    }

    fn placement(&self, parsed: &Parsed, ty: Ty) -> Option<Placement> {
        let (piece, fixed) = match parsed.register() {
            Some(name) => self.target.named_register(name, ty).map(|(register, piece)| (piece, Some([register; 2])))?,
            None => {
                let mut letters =
                    parsed.codes.chars().map(|letter| if matches!(letter, 'g' | 'X') { 'r' } else { letter });
                (letters.find_map(|letter| self.target.constraint_type(letter, ty))?, None)
            }
        };
        let count = ty.total_bits().div_ceil(piece.total_bits());
        (count == 1 || (count == 2 && fixed.is_none())).then_some(Placement { piece, count, fixed })
    }

    fn add_clobber(&self, statement: &mut AsmCall, name: &str) -> Option<()> {
        let name = braced(name)?;
        if !IMPLIED_CLOBBERS.contains(&name) {
            statement.clobbered |= match self.target.named_register(name, Ty::I128) {
                Some((register, _)) => self.builder.machine.register(register).units,
                None => self.target.assembler()?.other_clobber(name)?,
            };
        }
        Some(())
    }

    fn add_output(&mut self, statement: &mut AsmCall, parsed: &Parsed, ty: Ty, address: Option<Reg>) -> Option<()> {
        let copied =
            parsed.register().filter(|name| self.target.assembler().and_then(|own| own.read_out(name, 0)).is_some());
        let placement = match copied {
            Some(_) => self.placement(&Parsed::new("r"), ty).filter(|placement| placement.count == 1)?,
            None => statement.with_pair(self.placement(parsed, ty)?),
        };
        let first = statement.results.len();
        let free = if parsed.is_early { Constraint::Early } else { Constraint::Any };
        for index in 0..placement.count as usize {
            let fixed = placement.fixed.map(|registers| registers[index]);
            statement
                .results
                .push(Operand::Reg(self.builder.add_reg(placement.piece), fixed.map_or(free, Constraint::Fixed)));
            if let Some(register) = fixed.filter(|_| parsed.is_early) {
                statement.clobbered |= self.builder.machine.register(register).units;
            }
        }
        let binding = placement.binding(first, ty);
        statement.read_out.extend(copied.map(|name| (name.to_owned(), binding)));
        let named = if copied.is_some() { Binding::Unnameable("naming an output of this kind") } else { binding };
        statement.bindings.push((named, Side::Result));
        let results = first..statement.results.len();
        statement.outputs.push(Some(Output { ty, placement, results, address, is_in_place: copied.is_none() }));
        Some(())
    }

    /// An operand that is given by its address. It stays in memory if it may, and if no input is tied to it.
    fn add_indirect(
        &mut self,
        statement: &mut AsmCall,
        parsed: &Parsed,
        is_tied: bool,
        call: Call,
        index: usize,
        arg: Value,
    ) -> Option<()> {
        let address = self.value(arg);
        if parsed.allows_memory() && !(parsed.is_output && is_tied) {
            statement.add_address(address);
            statement.outputs.extend(parsed.is_output.then_some(None));
            return Some(());
        }
        let pointee = self.ir.param_attrs(call.site.attributes, index).ty(Attr::ElementType)?;
        let ty = if self.ir.is_aggregate(pointee) {
            Ty::int(u32::try_from(8 * self.ir.alloc_size(pointee)).ok().filter(|&bits| bits > 0)?)
        } else {
            self.ty(pointee)
        };
        if parsed.is_output {
            return self.add_output(statement, parsed, ty, Some(address));
        }
        let value = self.load_value(ty, address, Access::default());
        self.add_input(statement, parsed, value)
    }

    fn add_argument(&mut self, statement: &mut AsmCall, parsed: &Parsed, arg: Value) -> Option<()> {
        let number = if self.ir.type_of(arg) == ir::Type::I1 {
            self.ir.as_u64(arg).map(|bit| bit as i64)
        } else {
            self.ir.as_i64(arg)
        };
        // Where a register will do, only a number that every instruction of the kind is likely to take stays one.
        let is_immediate = if self.placement(parsed, self.word).is_some() {
            parsed.allows(&['i', 'n', 'g', 'X']) && number.is_some_and(|number| i32::try_from(number).is_ok())
        } else {
            arg.is_const()
                && parsed.allows(&['i', 'n', 's', 'e', 'E', 'F', 'I', 'J', 'K', 'L', 'M', 'N', 'O', 'S', 'Z'])
        };
        if let Some((symbol, offset)) = (is_immediate || parsed.codes == "X").then(|| self.symbol_in(arg)).flatten() {
            let index = statement.inputs.iter().filter(|input| matches!(input, Operand::Symbol(..))).count();
            statement.bindings.push((Binding::Address(index, offset), Side::Input));
            statement.inputs.push(Operand::Symbol(symbol, 0));
            return Some(());
        }
        if is_immediate || arg.as_block().is_some() {
            let other = Binding::Unnameable("an immediate that is neither an integer nor an address");
            statement.bindings.push((number.map_or(other, Binding::Number), Side::Input));
            return Some(());
        }
        let &[value] = &self.members(arg)[..] else { return None };
        self.add_input(statement, parsed, value).or_else(|| {
            parsed.allows_memory().then(|| {
                let (address, access) = self.temporary(self.builder.ty(value));
                self.store_value(value, address, access);
                statement.add_address(address);
            })
        })
    }

    /// The symbol and the offset from it, if `arg` is a constant address.
    fn symbol_in(&mut self, arg: Value) -> Option<(Symbol, i64)> {
        if let Some(global) = arg.as_global() {
            return Some((self.symbol(global), 0));
        }
        let value = (arg.is_const() && self.ir.type_of(arg).is_scalar()).then(|| self.value(arg))?;
        if let Leaf::Symbol(symbol, offset) = self.builder.leaf(value)? { Some((symbol, offset)) } else { None }
    }

    fn add_input(&mut self, statement: &mut AsmCall, parsed: &Parsed, value: Reg) -> Option<()> {
        let (placement, tied) = match parsed.codes.parse::<usize>() {
            Ok(number) => {
                let output = statement.outputs.get(number)?.as_ref().filter(|output| output.is_in_place)?;
                (output.placement, output.results.clone())
            }
            Err(_) => (statement.with_pair(self.placement(parsed, self.builder.ty(value))?), 0..0),
        };
        let mut pieces = Regs::new();
        split_bits(&mut self.builder, value, None, (0..placement.count).map(|_| placement.piece), &mut pieces);
        if placement.fixed.is_none() {
            for (result, input) in statement.results[tied].iter_mut().zip(LEADING_INPUTS + statement.inputs.len()..) {
                *result = Operand::Reg(result.reg(), Constraint::Tied(u16::try_from(input).ok()?));
            }
        }
        statement.bindings.push((placement.binding(statement.inputs.len(), self.builder.ty(value)), Side::Input));
        let constraint =
            |index: usize| placement.fixed.map_or(Constraint::Any, |fixed| Constraint::Fixed(fixed[index]));
        statement
            .inputs
            .extend(pieces.iter().enumerate().map(|(index, &piece)| Operand::Reg(piece, constraint(index))));
        Some(())
    }
}
