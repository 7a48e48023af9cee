//! Scalar loads that can go straight into a lane.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Inst, Properties, Reg, Ty};

/// The load of one lane of `ty` that only `scalar`'s user here needs.
pub fn lane_load(s: &Selector, ty: Ty, scalar: Reg) -> Option<Inst> {
    s.sole(scalar).filter(|&load| {
        matches!(s[load].opcode(), G_LOAD | G_ZEXTLOAD | G_SEXTLOAD)
            && s[load].access.is_simple()
            && s[load].access.bytes * 8 == ty.bits()
    })
}

/// A [`lane_load`] that can wait until `user`, from an address that is in a register anyway.
pub fn movable_load(s: &Selector, ty: Ty, scalar: Reg, user: Inst) -> Option<Inst> {
    const FURTHEST: usize = 64;
    let load = lane_load(s, ty, scalar)?;
    let address = s.input(load, 0);
    let is_in_register = s.leaf(address).is_none() && s.address_terms(address).is_none();
    let earlier = s.preceding(user).take(FURTHEST);
    let mut passed = earlier.take_while(|&inst| !s[inst].has(Properties::STORES) && !s[inst].has_effects());
    (is_in_register && passed.any(|inst| inst == load)).then_some(load)
}
