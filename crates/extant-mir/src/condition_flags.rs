//! Finds the instructions that read the condition flags.

use smallvec::SmallVec;

use crate::{Function, Inst, Operand, Properties};

/// Whether the flags may be read before they are written again. It looks only a short way ahead.
pub fn flags_are_live_after(function: &Function, inst: Inst) -> bool {
    const FURTHEST: usize = 64;
    let mut following = function.following(inst).enumerate();
    let touches_flags = |inst: Inst| function[inst].has(Properties::READS_FLAGS | Properties::WRITES_FLAGS);
    let deciding = following.find(|&(distance, inst)| touches_flags(inst) || distance == FURTHEST);
    deciding.is_some_and(|(_, inst)| !touches_flags(inst) || function[inst].has(Properties::READS_FLAGS))
}

/// The instructions that read the flags that `producer` sets.
pub fn flag_readers(function: &Function, producer: Inst) -> impl Iterator<Item = Inst> {
    let step = |&inst: &Inst| function.next(inst).filter(|_| !function[inst].has(Properties::WRITES_FLAGS));
    std::iter::successors(function.next(producer), step).filter(|&inst| function[inst].has(Properties::READS_FLAGS))
}

/// Gives each reader of the flags of `producer` the test that `retest` finds for it, with the index of the input that
/// holds it. If it finds none for some reader, nothing changes and this returns false.
pub fn retest_readers(
    function: &mut Function,
    producer: Inst,
    retest: impl Fn(&Function, Inst) -> Option<(usize, Operand)>,
) -> bool {
    let changes = flag_readers(function, producer).map(|reader| Some((reader, retest(function, reader)?)));
    let Some(changes) = changes.collect::<Option<SmallVec<[_; 4]>>>() else { return false };
    changes.into_iter().for_each(|(reader, (index, test))| function.set_input(reader, index, test));
    true
}
