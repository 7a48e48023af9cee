//! Inline assembly: gives its operands the places that their constraints ask for. The text is [assembled](crate::asm)
//! once those are known.

use std::ops::Range;

use extant_ir::{self as ir, Attr, Call, InlineAsm, Value};
use extant_mir::{Access, Constraint, Operand, PhysReg, Reg, Ty, Units, op};

use super::Lowering;
use super::stacked::Stacked;
use crate::asm::template::{self, Binding};
use crate::calls::{Extension, Regs, join_bits, split_bits};

/// Clobbers that every statement is taken to have.
const IMPLIED_CLOBBERS: [&str; 6] = ["memory", "cc", "dirflag", "fpsr", "flags", "nzcv"];
/// The inputs that precede the operands: the statement and its clobbers.
const LEADING_INPUTS: usize = 2;

/// One constraint, taken apart.
struct Parsed<'a> {
    is_output: bool,
    /// Whether the argument is the operand's address.
    is_indirect: bool,
    is_early: bool,
    /// A register in braces, the number of an output, or letters; of several alternatives, the first.
    codes: &'a str,
}

impl<'a> Parsed<'a> {
    fn new(text: &'a str) -> Parsed<'a> {
        let codes = text.trim_start_matches(['=', '*', '&', '%']);
        let prefix = &text[..text.len() - codes.len()];
        let codes = codes.split('|').next().unwrap_or_default();
        Parsed {
            is_output: prefix.contains('='),
            is_indirect: prefix.contains('*'),
            is_early: prefix.contains('&'),
            codes,
        }
    }

    fn allows(&self, letters: &[char]) -> bool {
        self.codes.split('{').next().is_some_and(|codes| codes.contains(letters))
    }

    /// The register that it names, perhaps after letters.
    fn register(&self) -> Option<&'a str> {
        braced(&self.codes[self.codes.find('{')?..])
    }

    fn allows_memory(&self) -> bool {
        self.allows(&['m', 'o', 'Q', 'V', 'g', 'X'])
    }
}

/// The registers that hold an operand.
#[derive(Clone, Copy)]
struct Placement {
    piece: Ty,
    count: u32,
    fixed: Option<PhysReg>,
}

/// An output in registers.
struct Output {
    ty: Ty,
    placement: Placement,
    /// Its place among the instruction's results.
    results: Range<usize>,
    /// Where it is stored, if it is not a result of the call.
    address: Option<Reg>,
}

#[derive(Default)]
struct Statement {
    results: Vec<Operand>,
    inputs: Vec<Operand>,
    /// One for each output constraint; none for those in memory.
    outputs: Vec<Option<Output>>,
    clobbered: Units,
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

impl Statement {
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
        self.emit_statement(b"", &Statement::default());
    }

    pub(super) fn inline_assembly(&mut self, inst: ir::Inst, call: Call, assembly: InlineAsm) {
        let Ok(source) = str::from_utf8(assembly.template.trim_ascii()) else {
            return self.reject("inline assembly that is not UTF-8");
        };
        if assembly.can_unwind && !source.is_empty() {
            return self.reject("inline assembly that can unwind");
        }
        let text = String::from_utf8_lossy(assembly.constraints);
        let constraints: Vec<&str> =
            text.split(',').filter(|text| !text.is_empty() && !text.starts_with('!')).collect();
        let layout = self.layout(self.ir.body[inst].ty);
        let (mut types, mut args) = (layout.iter().map(|&(ty, _)| ty), call.args.iter().copied().enumerate());
        let (mut statement, mut stacked) = (Statement::default(), Stacked::default());
        for &constraint in &constraints {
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
                self.add_clobber(&mut statement, name)
            } else if parsed.is_indirect {
                let is_tied = constraints.iter().any(|other| other.parse() == Ok(statement.outputs.len()));
                args.next()
                    .and_then(|(index, arg)| self.add_indirect(&mut statement, &parsed, is_tied, call, index, arg))
            } else if parsed.is_output {
                types.next().and_then(|ty| self.add_output(&mut statement, &parsed, ty, None))
            } else {
                args.next().and_then(|(_, arg)| self.add_argument(&mut statement, &parsed, arg))
            };
            if added.is_none() {
                return self.reject(format_args!("the constraint \"{constraint}\" on this operand"));
            }
        }
        if types.next().is_some() || args.next().is_some() {
            return self.reject("inline assembly with fewer constraints than operands");
        }
        let mut source = source.to_owned();
        if !stacked.is_empty() {
            let is_plain = statement.outputs.is_empty() && statement.clobbered == 0 && !assembly.intel_dialect;
            let Some((wrapped, addresses)) = stacked.wrap(&source, statement.bindings.len()).filter(|_| is_plain)
            else {
                return self.reject("this mix of operands on the register stack and others");
            };
            addresses.into_iter().for_each(|address| statement.add_address(address));
            source = wrapped;
        }
        statement.keep_results_from_clobbers();
        let mut bindings = statement.bindings();
        let labels = text.split(',').filter(|text| text.starts_with('!'));
        bindings.extend(labels.map(|_| Binding::Unnameable("a jump to a label of `asm goto`")));
        let unique = format!("{}0{:08}", self.ir.body.id().as_u32() + 1, self.builder.assembly.len());
        match template::bind(&source, &bindings, assembly.intel_dialect && !source.is_empty(), &unique) {
            Ok(bound) => self.emit_statement(bound.as_bytes(), &statement),
            Err(what) => return self.reject(format_args!("in inline assembly, {what}")),
        }
        let mut results = self.collect_outputs(&statement);
        results.extend(self.stacked_results(&stacked));
        self.define_all(inst, &results);
    }

    fn emit_statement(&mut self, template: &[u8], statement: &Statement) {
        let number = Operand::Imm(self.builder.assembly.len() as i64);
        self.builder.assembly.push(template.to_vec());
        let leading: [Operand; LEADING_INPUTS] = [number, self.builder.clobbers(statement.clobbered)];
        self.builder.emit(op::INLINE_ASM, &statement.results[..], &[&leading, &statement.inputs[..]].concat()[..]);
    }

    /// Stores the indirect outputs, and gives the others.
    fn collect_outputs(&mut self, statement: &Statement) -> Regs {
        let mut direct = Regs::new();
        for output in statement.outputs.iter().flatten() {
            let pieces: Regs = statement.results[output.results.clone()].iter().map(|result| result.reg()).collect();
            let value = join_bits(&mut self.builder, output.ty, Extension::None, &pieces);
            match output.address {
                Some(address) => self.store_value(value, address, Access::default()),
                None => direct.push(value),
            }
        }
        direct
    }

    fn placement(&self, parsed: &Parsed, ty: Ty) -> Option<Placement> {
        let (piece, fixed) = match parsed.register() {
            Some(name) => self.target.named_register(name, ty).map(|(register, piece)| (piece, Some(register)))?,
            None => {
                let mut letters =
                    parsed.codes.chars().map(|letter| if matches!(letter, 'g' | 'X') { 'r' } else { letter });
                (letters.find_map(|letter| self.target.constraint_type(letter, ty))?, None)
            }
        };
        let count = ty.total_bits().div_ceil(piece.total_bits());
        (count == 1 || (count == 2 && fixed.is_none())).then_some(Placement { piece, count, fixed })
    }

    fn add_clobber(&self, statement: &mut Statement, name: &str) -> Option<()> {
        let name = braced(name)?;
        if !IMPLIED_CLOBBERS.contains(&name) {
            let (register, _) = self.target.named_register(name, Ty::I128)?;
            statement.clobbered |= self.builder.machine.register(register).units;
        }
        Some(())
    }

    fn add_output(&mut self, statement: &mut Statement, parsed: &Parsed, ty: Ty, address: Option<Reg>) -> Option<()> {
        let (placement, first) = (self.placement(parsed, ty)?, statement.results.len());
        let free = if parsed.is_early { Constraint::Early } else { Constraint::Any };
        for _ in 0..placement.count {
            statement.results.push(Operand::Reg(
                self.builder.add_reg(placement.piece),
                placement.fixed.map_or(free, Constraint::Fixed),
            ));
        }
        if let Some(register) = placement.fixed.filter(|_| parsed.is_early) {
            statement.clobbered |= self.builder.machine.register(register).units;
        }
        statement.bindings.push((placement.binding(first, ty), Side::Result));
        statement.outputs.push(Some(Output { ty, placement, results: first..statement.results.len(), address }));
        Some(())
    }

    /// An operand that is given by its address. It stays in memory if it may, and if no input is tied to it.
    fn add_indirect(
        &mut self,
        statement: &mut Statement,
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

    fn add_argument(&mut self, statement: &mut Statement, parsed: &Parsed, arg: Value) -> Option<()> {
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
        if is_immediate || arg.as_block().is_some() {
            let binding = number.map_or(Binding::Unnameable("an immediate that is not an integer"), Binding::Number);
            statement.bindings.push((binding, Side::Input));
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

    fn add_input(&mut self, statement: &mut Statement, parsed: &Parsed, value: Reg) -> Option<()> {
        let (placement, tied) = match parsed.codes.parse::<usize>() {
            Ok(number) => {
                statement.outputs.get(number)?.as_ref().map(|output| (output.placement, output.results.clone()))?
            }
            Err(_) => (self.placement(parsed, self.builder.ty(value))?, 0..0),
        };
        let mut pieces = Regs::new();
        split_bits(
            &mut self.builder,
            value,
            Extension::None,
            (0..placement.count).map(|_| placement.piece),
            &mut pieces,
        );
        if placement.fixed.is_none() {
            for (result, input) in statement.results[tied].iter_mut().zip(LEADING_INPUTS + statement.inputs.len()..) {
                *result = Operand::Reg(result.reg(), Constraint::Tied(u16::try_from(input).ok()?));
            }
        }
        statement.bindings.push((placement.binding(statement.inputs.len(), self.builder.ty(value)), Side::Input));
        let constraint = placement.fixed.map_or(Constraint::Any, Constraint::Fixed);
        statement.inputs.extend(pieces.iter().map(|&piece| Operand::Reg(piece, constraint)));
        Some(())
    }
}

fn braced(text: &str) -> Option<&str> {
    text.strip_prefix('{')?.strip_suffix('}')
}
