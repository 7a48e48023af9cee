//! The instructions that allocate, read and write memory, and when they are undefined.
//!
//! Nothing says which memory is valid, outside allocas and globals. The new function may access what the old one does.

use extant_bits::Predicate;
use extant_edit::effects::{Effects, ModRef};
use extant_ir::{Attr, AttrSet, Block, Detail, Inst, Intrinsic, MdKind, Opcode, Type, TypeKind, Value, View};

use super::memory::{Content, Place, Root};
use super::{Access, Run, Stop};
use crate::Term;
use crate::encoder::{Object, Symbolic, Unsupported, is_misaligned, lane_widths};
use crate::semantics::Lane;

/// The offset of each lane of a value of type `ty` that is stored at `start`.
fn lane_offsets(view: View, ty: Type, start: u64, offsets: &mut Vec<u64>) -> Result<(), Unsupported> {
    for index in 0..view.member_count(ty) {
        let member = view.member_type(ty, index).expect("it is in range");
        let offset = match view.kind(ty) {
            TypeKind::Struct(_) => view.field_offsets(ty)[index as usize],
            TypeKind::Array(..) => index * view.alloc_size(member),
            _ if view.bit_size(member).is_multiple_of(8) => index * view.store_size(member),
            _ => return Err("it has a vector in memory whose lanes are not whole bytes".into()),
        };
        lane_offsets(view, member, start + offset, offsets)?;
    }
    offsets.extend(ty.is_scalar().then_some(start));
    Ok(())
}

/// Whether `effects` let a function do that to memory at `root`.
fn allows(effects: Effects, root: Root, access: ModRef) -> bool {
    let allowed = match root {
        Root::Local(_) => ModRef::BOTH,
        Root::Global(_) => effects.other,
        Root::Argument(position) => effects.through(position),
        Root::Unknown(_) => effects.other | effects.arguments,
    };
    allowed & access == access
}

impl<'t> Run<'_, 't, '_, '_> {
    pub(super) fn allocate(&mut self, inst: Inst, count: Value) -> Result<Symbolic<'t>, Stop> {
        let (view, role, terms) = (self.encoder().view, self.encoder().role, self.terms());
        let (Detail::Alloca(ty, align), Some(count), Some(Block::ENTRY)) =
            (view[inst].detail, view.as_u64(count), view.block_of(inst))
        else {
            return Err("it has a dynamic `alloca`".into());
        };
        let (size, align) = (view.alloc_size(ty).saturating_mul(count), align.bytes());
        let site = [&self.site[..], &[(view.id(), inst)]].concat();
        let fresh = || terms.unknown(&format!("alloca {}", terms.count()), view.layout().pointer_bits(), &[]);
        let address = *self.search.addresses.entry((role, site.clone())).or_insert_with(fresh);
        let object = Object { size, is_whole: true, align, global: None, is_constant: false, contents: None };
        self.encoder().objects.insert(address.index, object);
        let is_repeated = self.sites.insert(address.index, site).is_some();
        self.own.memory.allocate(Place {
            address,
            size: address.number(size),
            root: Root::Local(address.index),
            align,
            tag: None,
        });
        // An earlier call has let this address escape. No call may see the new object there before its lifetime starts.
        let starts =
            |user| view.intrinsic(user) == Some(Intrinsic::LifetimeStart) && view.operands(user)[0] == inst.into();
        if is_repeated && view.all_insts().any(starts) {
            self.own.memory.set_live(address.index, false);
        }
        self.path.assume(!address.is_zero());
        Ok(Lane::defined(address).into())
    }

    pub(super) fn load_or_store(&mut self, inst: Inst) -> Result<Symbolic<'t>, Stop> {
        let view = self.encoder().view;
        let (operands, access) = (view.operands(inst), view[inst].access().expect("it is a load or a store"));
        if access.ordering.is_some() {
            return Err("it has an atomic access".into());
        }
        let stored = (view[inst].opcode == Opcode::Store).then(|| self.encoder().read(operands[0])).transpose()?;
        let ty = if stored.is_some() { view.type_of(operands[0]) } else { view[inst].ty };
        let (widths, mut offsets) = (lane_widths(view, ty)?, Vec::new());
        lane_offsets(view, ty, 0, &mut offsets)?;
        let address = self.defined(operands[operands.len() - 1])?;
        let mut place = self.place(address, address.number(view.store_size(ty)), access.align.bytes())?;
        place.tag = view.attachment(inst, MdKind::Tbaa);
        self.access(place, if stored.is_some() { ModRef::WRITE } else { ModRef::READ })?;
        let parts = offsets
            .iter()
            .zip(&widths)
            .map(|(&offset, width)| place.part(address.number(offset), width.div_ceil(8).into()));
        let name = access.volatile.then(|| self.volatile(place, &widths, stored.as_ref())).transpose()?;
        if let Some(value) = stored {
            for (part, lane) in parts.zip(value.lanes) {
                let bits = lane.bits.resize(lane.bits.width().next_multiple_of(8));
                self.own.memory.write(part, Content::Value(Lane { bits, poison: self.path.reduce(lane.poison) }));
            }
            self.match_allocas()?;
            return Ok(Symbolic::default());
        }
        let mut value = Symbolic::default();
        for (part, &width) in parts.zip(&widths) {
            let lane = match &name {
                Some(name) => Lane::defined(self.terms().unknown(name, width, &[part.address - address])),
                None => self.own.memory.read(part, self.own.memory.now())?,
            };
            value.lanes.push(Lane { bits: lane.bits.resize(width), ..lane });
            value.undefs.extend(lane.bits.undefs());
            if !matches!(place.root, Root::Local(_))
                || lane.bits.leaves().count() == 1 && self.own.memory.shown.contains(&address.index)
            {
                self.note(|| "a load from {} gives {}".into(), &[part.address, lane.bits]);
            }
        }
        Ok(self.encoder().promise_by_metadata(inst, value)?)
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn transfer(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        arguments: &[Symbolic<'t>],
    ) -> Result<(), Stop> {
        let view = self.encoder().view;
        let call = view.body.call(inst).expect("it is a call");
        if !call.args[3].is_zero() {
            return Err("it copies or fills volatile memory".into());
        }
        let size = self.defined(call.args[2])?.resize(view.layout().pointer_bits());
        let mut place = |index: usize, access| {
            let pointer = arguments[index].lanes[0];
            self.encoder().forbid(!size.is_zero() & pointer.poison);
            let place = self.place(
                pointer.bits,
                size,
                view.param_attrs(call.site.attributes, index).int(Attr::Align).unwrap_or(1),
            )?;
            self.access(place, access).map(|()| place)
        };
        let target = place(0, ModRef::WRITE)?;
        let content = match intrinsic {
            Intrinsic::Memset | Intrinsic::MemsetInline => Content::Fill(arguments[1].lanes[0]),
            _ => Content::Copy(place(1, ModRef::READ)?),
        };
        if let Content::Copy(source) = content
            && intrinsic != Intrinsic::Memmove
            && self.own.memory.may_be_one(source.root, target.root)
        {
            self.encoder().forbid(source.address.differs(target.address) & source.overlaps(target));
        }
        if size.as_constant() != Some(0) {
            self.own.memory.write(target, content);
        }
        self.match_allocas()
    }

    /// `dereferenceable`, which holds for the whole call if it `lasts`.
    pub(super) fn dereferenceable(
        &mut self,
        value: &Symbolic<'t>,
        attributes: AttrSet,
        lasts: bool,
    ) -> Result<(), Stop> {
        if [Attr::ByVal, Attr::InAlloca, Attr::Preallocated, Attr::SwiftError]
            .into_iter()
            .any(|attr| attributes.has(attr))
        {
            return Err("it passes a copy of memory".into());
        }
        if attributes.has(Attr::NoAlias) || attributes.has(Attr::Writable) || attributes.has(Attr::DeadOnReturn) {
            self.encoder().inexact = Some("`noalias` and the like");
        }
        for (attr, may_be_null) in [(Attr::Dereferenceable, false), (Attr::DereferenceableOrNull, true)] {
            let (Some(size), Some(&Lane { bits, poison })) = (attributes.int(attr), value.lanes.first()) else {
                continue;
            };
            let size = (bits.terms().truth(may_be_null) & bits.is_zero()).choose(bits.number(0u8), bits.number(size));
            self.encoder().forbid(poison);
            let place = self.place(bits, size, 1)?;
            self.access(place, ModRef::NONE)?;
            if let Some(access) = self.own.accesses.last_mut().filter(|_| lasts) {
                access.era = usize::MAX;
            }
        }
        self.check_defined()
    }

    fn place(&mut self, mut address: Term<'t>, size: Term<'t>, align: u64) -> Result<Place<'t>, Stop> {
        if self.encoder().view.layout().is_big_endian() {
            return Err("it uses big-endian memory".into());
        }
        let root = self.root(address);
        if let Some((base, _)) = self.encoder().object(address).filter(|(_, object)| object.contents.is_some()) {
            address = self.path.settle(address - base).map_or(address, |offset| base + offset);
        }
        Ok(Place { address, size, root, align, tag: None })
    }

    /// Checks an access of `place`, and notes it.
    fn access(&mut self, place: Place<'t>, access: ModRef) -> Result<(), Stop> {
        let (Place { address, size, root, align, .. }, terms) = (place, self.terms());
        let (is_real, object) = (!size.is_zero(), self.encoder().object(address));
        let mut is_wrong = terms.truth(access.writes() && (self.is_dead(root) || self.own.memory.is_constant(root)));
        let mut is_inside = terms.truth(false);
        match object {
            Some((base, object)) => {
                let (offset, whole) = (address - base, base.number(object.size));
                is_inside = size.compare(Predicate::Ule, whole) & offset.compare(Predicate::Ule, whole - size);
                is_wrong = is_wrong | is_misaligned(if align <= object.align { offset } else { address }, align);
                is_wrong = is_wrong | (terms.truth(object.is_whole) & !is_inside);
            }
            None => is_wrong = is_wrong | is_misaligned(address, align),
        }
        self.encoder().forbid(is_real & is_wrong);
        self.check_defined()?;
        self.check_promise(root, access)?;
        let is_whole = object.is_some_and(|(_, object)| object.is_whole);
        if self.old.is_none() && !is_whole {
            let is_null =
                address.is_zero() & terms.truth(!self.encoder().view.function_attrs().has(Attr::NullPointerIsValid));
            let is_outside = self.encoder().is_outside(address);
            self.encoder().forbid(is_real & (is_null | is_outside));
            self.check_defined()?;
        } else if self.old.is_some() && !matches!(root, Root::Local(_)) && (access.writes() || !is_whole) {
            self.require_valid(place, access.writes(), if access.writes() { terms.truth(true) } else { !is_inside })?;
        }
        self.own.accesses.push(Access { place, writes: access.writes(), era: self.era, stretch: self.path.stretch });
        Ok(())
    }

    /// Holds the new function to what it says of its accesses, where the old one does not say so too.
    pub(super) fn check_promise(&mut self, root: Root, access: ModRef) -> Result<(), Stop> {
        let is_free = self.own.memory.is_constant(root);
        self.keep_promise("accesses memory that its attributes rule out", |effects| {
            is_free || allows(effects, root, access)
        })
    }
}
