//! Demanded bits of whole registers in selected code. It relies on constants only, never on known bits.

use extant_bits::{ALL, DemandSolver, low_bits};
use extant_mir::{Flags, Function, Inst, Properties, Reg, SparseSet, Users, op};
use rustc_hash::FxHashSet;

use super::{general_result, is_move};
use crate::journal::Journal;
use crate::semantics::{BitFacts, Semantics};

/// A bit above any register's, which marks a value as needing a visit.
const VISITED: u128 = 1 << 127;

/// The bits that are read of some registers, and of all that depend on them.
#[derive(Default)]
pub struct Demanded {
    users: Users,
    slice: SparseSet,
    /// The users of the slice whose results are not in it.
    ends: Vec<Inst>,
    solver: DemandSolver,
    /// The bits of a register.
    all: u128,
    /// The users whose change has been reported.
    reported: FxHashSet<Reg>,
}

/// Calls `read` with each register that `inst` reads and the bits of it that matter, if `demanded` bits of its first
/// result do.
fn transfer(
    function: &Function,
    target: &dyn BitFacts,
    semantics: &mut Semantics,
    inst: Inst,
    demanded: u128,
    mut read: impl FnMut(Reg, u128),
) {
    if is_move(function, inst) {
        return function.input_regs(inst).for_each(|input| read(input, demanded));
    }
    semantics.read(target, function, inst);
    let has_more_results = function.results(inst).len() > 1;
    semantics.backward(
        demanded,
        has_more_results || function[inst].flags.contains(Flags::FEEDS_FLAGS),
        |index, bits| {
            if let Some(input) = function.inputs(inst)[index].as_reg() {
                read(input, bits);
            }
        },
    );
}

/// The result of `inst`, if demanding fewer of its bits can demand fewer of the inputs'.
fn passed_on(function: &Function, inst: Inst) -> Option<Reg> {
    let is_opaque =
        function[inst].has(Properties::LOADS) || matches!(function[inst].opcode(), op::KNOWN_ZEXT | op::KNOWN_SEXT);
    general_result(function, inst)
        .filter(|_| !is_opaque && !function[inst].has_effects() && function.results(inst).len() == 1)
}

impl Demanded {
    pub fn solve(
        &mut self,
        function: &Function,
        target: &dyn BitFacts,
        semantics: &mut Semantics,
        wanted: impl Iterator<Item = Reg>,
    ) {
        let slice = &mut self.slice;
        slice.clear();
        wanted.for_each(|reg| slice.insert(reg));
        if slice.regs().is_empty() {
            return;
        }
        self.users.compute(function, &function.layout);
        self.ends.clear();
        self.reported.clear();
        let mut next = 0;
        while let Some(&reg) = slice.regs().get(next) {
            for &user in self.users.of(reg) {
                match passed_on(function, user) {
                    Some(result) => slice.insert(result),
                    None => self.ends.push(user),
                }
            }
            next += 1;
        }
        self.ends.sort_unstable();
        self.ends.dedup();
        let all = low_bits(function.machine.word.bits());
        let mut pass = |inst, demanded, solver: &mut DemandSolver| {
            let may_grow = |input| slice.number(input).is_some_and(|number| !solver.get(number) & all != 0);
            if !function.input_regs(inst).any(may_grow) {
                return;
            }
            transfer(function, target, semantics, inst, demanded, |input, bits| {
                slice.number(input).into_iter().for_each(|number| solver.demand(number, bits));
            });
        };
        self.solver.reset(slice.regs().len());
        self.ends.iter().for_each(|&end| pass(end, ALL, &mut self.solver));
        // An instruction may read its inputs even if nothing reads its result, so each is visited at least once.
        (0..slice.regs().len() as u32).for_each(|number| self.solver.demand(number, VISITED));
        self.solver.solve((0..slice.regs().len() as u32).rev(), |number, demanded, solver| {
            function.producer(slice.regs()[number as usize]).into_iter().for_each(|inst| pass(inst, demanded, solver));
        });
        self.all = all;
    }

    /// The bits that are read of a register that was solved for.
    pub fn bits(&self, reg: Reg) -> u128 {
        self.slice.number(reg).map_or(ALL, |number| self.solver.get(number)) & self.all
    }

    /// Tells the journal that the unread bits of `reg` change, but for those in `same`, and so those of its users.
    pub fn report_change(&mut self, function: &Function, reg: Reg, same: u128, journal: &mut Journal) {
        if journal.intact_bits.is_none() {
            return;
        }
        journal.keep_only(reg, self.bits(reg) | same);
        let mut changed = vec![reg];
        while let Some(reg) = changed.pop() {
            for result in self.users.of(reg).iter().filter_map(|&user| passed_on(function, user)) {
                if self.bits(result) != self.all && self.reported.insert(result) {
                    journal.keep_only(result, self.bits(result));
                    changed.push(result);
                }
            }
        }
    }

    /// The first instruction that reads some of `bits` of `reg`, and which of them it reads.
    pub fn reader(
        &self,
        function: &Function,
        target: &dyn BitFacts,
        semantics: &mut Semantics,
        reg: Reg,
        bits: u128,
    ) -> Option<(Inst, u128)> {
        self.users.of(reg).iter().find_map(|&user| {
            let (demanded, mut read) = (passed_on(function, user).map_or(ALL, |result| self.bits(result)), 0);
            transfer(function, target, semantics, user, demanded, |input, some| {
                read |= if input == reg { some & bits } else { 0 }
            });
            (read != 0).then_some((user, read))
        })
    }
}
