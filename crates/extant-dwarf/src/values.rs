//! Follows IR values through the passes on SSA form.
//!
//! A value is followed word by word, with the number of low bits that can still be trusted. That number falls when a
//! pass reports that it changed bits that nothing reads, and when an extension gives way to its operand.

use std::ops::Range;

use extant_ir::{self as ir, Opcode, Value, View};
use extant_legalize::scalar::Legalizer;
use extant_mir::{Def, EntityRef, Function, Inst, Leaf, Reg, SecondaryMap, Slot, Ty, op};
use rustc_hash::FxHashMap;

/// Wider integers are not followed.
const WIDEST: u32 = 128;

/// What holds a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    /// This register, from this bit up. That is bit 0 once types are legal.
    Register(Reg, u32),
    Constant(i64),
    /// It is the address of the slot plus the offset, rounded down to a multiple of two to the given power.
    Slot(Slot, i64, u8),
    Nothing,
}

/// A float, or at most a machine word of an integer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub holder: Holder,
    /// How many of its low bits the holder has right.
    pub intact_bits: u32,
}

pub(super) struct Values {
    pub words: Vec<Word>,
    of_inst: FxHashMap<ir::Inst, Range<u32>>,
    /// By register, its producer before the last pass. An erased instruction can still be read.
    producers: SecondaryMap<Reg, Option<Inst>>,
    /// How many instructions there were then.
    inst_count: usize,
    /// Each word that is in a register, with the instruction that writes it and the index of that result.
    pub definitions: Vec<(u32, Inst, usize)>,
    /// Whether tracking has ended, because registers are allocated or nothing is tracked.
    is_settled: bool,
}

impl Values {
    /// Starts to follow the values that the records of `ir` name, and those that they extend.
    pub fn new(ir: View, function: &Function, register_of: impl Fn(ir::Inst) -> Option<Reg>) -> Values {
        let (mut words, mut of_inst) = (Vec::new(), FxHashMap::default());
        let records = ir.all_insts().flat_map(|inst| ir.body.records(inst));
        let named = records.flat_map(|record| record.values.iter().chain(&record.address)).filter_map(|v| v.as_inst());
        for inst in named.flat_map(|inst| [Some(inst), extended_by(ir, inst).and_then(Value::as_inst)]).flatten() {
            let is_scalar = ir.body[inst].ty.is_scalar();
            let Some(reg) = register_of(inst).filter(|&reg| is_scalar && is_followed(function.ty(reg))) else {
                continue;
            };
            of_inst.entry(inst).or_insert_with(|| {
                let (start, ty) = (words.len() as u32, function.ty(reg));
                let step = if ty.is_float() { ty.bits() } else { function.machine.word.bits() };
                words.extend((0..ty.bits()).step_by(step as usize).map(|low| Word {
                    holder: aligned_slot(function, reg).unwrap_or(Holder::Register(reg, low)),
                    intact_bits: step.min(ty.bits() - low),
                }));
                start..words.len() as u32
            });
        }
        let is_settled = words.is_empty();
        let mut values = Values {
            words,
            of_inst,
            producers: SecondaryMap::new(),
            inst_count: 0,
            definitions: Vec::new(),
            is_settled,
        };
        values.follow(function, &[], None);
        values
    }

    /// The indices of the words of a value, lowest first.
    pub fn words_of(&self, inst: ir::Inst) -> Range<u32> {
        self.of_inst.get(&inst).cloned().unwrap_or_default()
    }

    /// Catches up with a pass, which has left only some bits of the registers in `changes` as they were.
    pub fn follow(&mut self, function: &Function, changes: &[(Reg, u128)], legalizer: Option<&Legalizer>) {
        if self.is_settled {
            return;
        }
        self.producers.resize(function.reg_count());
        for inst in (self.inst_count..function.inst_count()).map(Inst::new) {
            function.result_regs(inst).for_each(|reg| self.producers[reg] = Some(inst));
        }
        let mut intact = FxHashMap::default();
        for &(reg, bits) in changes {
            *intact.entry(reg).or_insert(bits) &= bits;
        }
        let pass = Pass { function, producers: &self.producers, intact, legalizer };
        self.words.iter_mut().for_each(|word| pass.follow(word));
        for (reg, producer) in self.producers.iter_mut() {
            *producer = function.producer(reg);
        }
        self.inst_count = function.inst_count();
    }

    /// Notes where each word is first written. It is the last look at virtual registers.
    pub fn find_definitions(&mut self, function: &Function) {
        self.is_settled = true;
        for (index, word) in self.words.iter_mut().enumerate() {
            let Holder::Register(reg, 0) = word.holder else { continue };
            let sources = function.copy_chain(reg).take_while(|&source| function.class(source) == function.class(reg));
            let reg = sources.take(LONGEST_CHAIN + 1).last().unwrap_or(reg);
            word.holder = Holder::Register(reg, 0);
            let Some(inst) = function.producer(reg) else { continue };
            let result = function.results(inst).iter().position(|result| result.as_reg() == Some(reg));
            self.definitions.extend(result.map(|result| (index as u32, inst, result)));
        }
    }
}

/// The operand of `inst`, if that is an extension.
pub(super) fn extended_by(ir: View, inst: ir::Inst) -> Option<Value> {
    matches!(ir.body[inst].opcode, Opcode::ZExt | Opcode::SExt).then(|| ir.operands(inst)[0])
}

/// How many copies a word is followed through at a time.
const LONGEST_CHAIN: usize = 32;

fn is_followed(ty: Ty) -> bool {
    !ty.is_vector() && ty != Ty::F80 && ty.bits() <= WIDEST
}

/// The address of a stack object that needs more alignment than the stack has.
fn aligned_slot(function: &Function, reg: Reg) -> Option<Holder> {
    let and = function.produced_by(reg, op::G_AND)?;
    let Leaf::Slot(slot, offset) = function.leaf(function.input(and, 0))? else { return None };
    let mask =
        function.constant(function.input(and, 1)).filter(|mask| mask.leading_ones() + mask.trailing_zeros() == 64);
    Some(Holder::Slot(slot, offset, mask.filter(|&mask| mask != 0)?.trailing_zeros() as u8))
}

/// What one pass has done.
struct Pass<'a> {
    function: &'a Function,
    producers: &'a SecondaryMap<Reg, Option<Inst>>,
    intact: FxHashMap<Reg, u128>,
    legalizer: Option<&'a Legalizer>,
}

impl Pass<'_> {
    fn follow(&self, word: &mut Word) {
        let function = self.function;
        for _ in 0..LONGEST_CHAIN {
            let Holder::Register(reg, low) = word.holder else { return };
            if let Some(bits) = self.intact.get(&reg) {
                word.intact_bits = word.intact_bits.min((bits >> low).trailing_ones());
            }
            let replacement = self.legalizer.and_then(|legalizer| legalizer.replacement(function, reg, low));
            word.holder = match (function.def(reg), replacement) {
                _ if word.intact_bits == 0 => Holder::Nothing,
                (Def::Leaf(Leaf::Constant(value)), _) => Holder::Constant(value >> low.min(63)),
                (Def::Leaf(Leaf::Slot(slot, offset)), _) if low == 0 => Holder::Slot(slot, offset, 0),
                (Def::Leaf(_), _) => Holder::Nothing,
                (_, Some((new, low))) => self.low_bits_of(new, low, word),
                (Def::Inst(_), None) => return,
                (Def::Missing, None) => {
                    self.source_of(reg).map_or(Holder::Nothing, |source| self.low_bits_of(source, low, word))
                }
            };
        }
        word.holder = Holder::Nothing;
    }

    fn low_bits_of(&self, reg: Reg, low: u32, word: &mut Word) -> Holder {
        let ty = self.function.ty(reg);
        word.intact_bits = word.intact_bits.min(ty.bits().saturating_sub(low));
        if is_followed(ty) { Holder::Register(reg, low) } else { Holder::Nothing }
    }

    /// The register whose low bits the erased producer of `reg` passed on.
    fn source_of(&self, reg: Reg) -> Option<Reg> {
        let (function, inst) = (self.function, self.producers[reg]?);
        let passes_on = matches!(
            function[inst].opcode(),
            op::COPY
                | op::KNOWN_ZEXT
                | op::KNOWN_SEXT
                | op::G_TRUNC
                | op::G_ZEXT
                | op::G_SEXT
                | op::G_ANYEXT
                | op::G_FREEZE
                | op::G_ASSERT_ZEXT
                | op::G_ASSERT_SEXT
        );
        (passes_on && function.result_regs(inst).eq([reg])).then(|| function.inputs(inst)[0].as_reg())?
    }
}
