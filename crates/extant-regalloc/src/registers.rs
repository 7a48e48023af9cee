//! A machine's register classes, as bit sets.
//!
//! A *family* is a class with no superclass. Every value belongs to one, and a subclass is just a set
//! of its members.

use extant_mir::{Machine, PhysReg, RegClass, Units};

/// A set of the members of one family, by their places in its order.
pub type Members = u64;

/// The indices of the set bits of `bits`, lowest first.
#[inline]
pub fn ones(bits: impl Into<u128>) -> impl Iterator<Item = usize> {
    let bits = bits.into();
    let (mut low, mut high) = (bits as u64, (bits >> 64) as u64);
    let take = |word: &mut u64| std::mem::replace(word, *word & (*word - 1)).trailing_zeros() as usize;
    std::iter::from_fn(move || if low != 0 { Some(take(&mut low)) } else { (high != 0).then(|| 64 + take(&mut high)) })
}

#[derive(Debug)]
struct Class {
    family: RegClass,
    members: Members,
    /// Those of `members` that the current function may use.
    usable: Members,
    /// For a family, the units of each member.
    units: Vec<Units>,
}

/// The classes of one machine.
#[derive(Debug)]
pub struct Registers {
    pub machine: &'static Machine,
    /// What the current function must save before it may use it.
    pub callee_saved: Units,
    classes: Vec<Class>,
    reserved: Units,
}

impl Registers {
    pub fn new(machine: &'static Machine) -> Registers {
        let describe = |index: usize| {
            let mut family = RegClass(index as u8);
            while machine.class(family).superclass != family {
                family = machine.class(family).superclass;
            }
            let all = &machine.class(family).registers;
            assert!(all.len() <= Members::BITS as usize, "a register class is too large");
            let own = &machine.classes[index].registers;
            let members = (0..all.len()).filter(|&at| own.contains(&all[at])).fold(0, |set, at| set | 1 << at);
            let units = all.iter().map(|&register| machine.register(register).units).collect();
            Class { family, members, usable: members, units }
        };
        Registers { machine, callee_saved: 0, classes: (0..machine.classes.len()).map(describe).collect(), reserved: 0 }
    }

    /// Takes the registers that touch `reserved` out of every class.
    pub fn reserve(&mut self, reserved: Units) {
        if std::mem::replace(&mut self.reserved, reserved) != reserved {
            for class in &mut self.classes {
                class.usable =
                    ones(class.members).filter(|&at| class.units[at] & reserved == 0).map(|at| 1 << at).sum();
            }
        }
    }

    #[inline]
    pub fn family(&self, class: RegClass) -> RegClass {
        self.classes[class.0 as usize].family
    }

    /// The registers of `class` that are not reserved.
    #[inline]
    pub fn usable(&self, class: RegClass) -> Members {
        self.classes[class.0 as usize].usable
    }

    #[inline]
    pub fn register(&self, family: RegClass, member: usize) -> PhysReg {
        self.machine.class(family).registers[member]
    }

    /// The units of each member of `family`.
    #[inline]
    pub fn member_units(&self, family: RegClass) -> &[Units] {
        &self.classes[family.0 as usize].units
    }

    #[inline]
    pub fn units(&self, register: PhysReg) -> Units {
        self.machine.register(register).units
    }

    pub fn part(&self, whole: PhysReg, index: usize) -> Option<PhysReg> {
        self.machine.register(whole).parts.get(index).copied()
    }

    /// The first of `members` that touches nothing in `busy`.
    #[inline]
    pub fn first_free(&self, family: RegClass, mut members: Members, busy: Units) -> Option<usize> {
        let units = self.member_units(family);
        while members != 0 {
            let member = members.trailing_zeros() as usize;
            if units[member] & busy == 0 {
                return Some(member);
            }
            members &= members - 1;
        }
        None
    }

    /// The usable members of `family` whose part `index` is in `class`.
    pub fn with_part_in(&self, family: RegClass, index: usize, class: RegClass) -> Members {
        let wanted = &self.machine.class(class).registers;
        let fits =
            |&member: &usize| self.part(self.register(family, member), index).is_some_and(|p| wanted.contains(&p));
        ones(self.usable(family)).filter(fits).map(|member| 1 << member).sum()
    }
}
