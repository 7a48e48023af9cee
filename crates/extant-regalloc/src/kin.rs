//! Places wide registers together with their parts, before anything else is placed.
//!
//! Webs that `GROUP` and `EXTRACT_PART` relate are *kin*. Choosing for one at a time would often take the register that
//! another needs a moment later, so this tries each register for one of them, and follows what that implies for the rest.

use extant_graph::Lists;
use extant_mir::{PhysReg, Units};
use smallvec::{SmallVec, smallvec};

use crate::assign::Assigner;
use crate::pieces::PieceId;
use crate::registers::ones;
use crate::uses::Link;
use crate::values::Value;
use crate::webs::overlap;

/// No more webs than this are placed at once.
const MOST_KIN: usize = 32;

/// Memory that is reused between functions.
#[derive(Debug, Default)]
pub struct Kinship {
    /// For each leader, its links, between leaders.
    links: Lists<Link>,
    pairs: Vec<(u32, Link)>,
    /// For each leader, the piece that is all of its web, until that has been tried.
    untried: Vec<Option<PieceId>>,
}

/// One of the webs that are being placed.
struct Relative {
    piece: PieceId,
    /// The earlier relative that it was reached from, and how.
    reached: Option<(usize, Link)>,
    /// What it cannot have, or only at the price of saving it.
    busy: Units,
    /// The earlier relatives that are live at the same time, as a mask.
    rivals: u32,
    hints: SmallVec<[(usize, f32); 4]>,
}

/// A register for each relative that can have the one that saves its move.
type Plan = SmallVec<[Option<PhysReg>; MOST_KIN]>;

impl Assigner<'_> {
    pub fn place_kin(&mut self, links: &[Link]) {
        let mut kinship = std::mem::take(&mut self.state.kinship);
        kinship.untried.clear();
        kinship.untried.resize(self.values.count(), None);
        for piece in self.state.pieces.all() {
            kinship.untried[self.state.pieces[piece].web.0 as usize] = Some(piece);
        }
        kinship.pairs.clear();
        for link in links {
            let [whole, part] = [link.whole, link.part].map(|value| self.webs.leader(value));
            kinship.pairs.extend([whole, part].map(|web| (web.0, Link { whole, part, ..*link })));
        }
        kinship.links.group(self.values.count(), &kinship.pairs);
        kinship.pairs.sort_by(|a, b| b.1.frequency.total_cmp(&a.1.frequency));
        for index in 0..kinship.pairs.len() {
            let Link { whole, part, .. } = kinship.pairs[index].1;
            if [whole, part].iter().all(|web| kinship.untried[web.0 as usize].is_some()) {
                let relatives = self.gather(&mut kinship, whole);
                self.place_relatives(&relatives);
            }
        }
        self.state.kinship = kinship;
    }

    fn gather(&self, kinship: &mut Kinship, first: Value) -> Vec<Relative> {
        let mut relatives = Vec::new();
        let mut add = |relatives: &mut Vec<Relative>, web: Value, reached| {
            let Some(piece) = kinship.untried[web.0 as usize].take_if(|_| relatives.len() < MOST_KIN) else { return };
            let segments = |piece| self.state.pieces.segments(piece);
            let is_rival = |&index: &usize| overlap(segments(relatives[index].piece), segments(piece));
            let rivals = (0..relatives.len()).filter(is_rival).map(|index| 1 << index).sum();
            let busy = self.occupancy.busy.over_segments(segments(piece)) | self.state.unsaved;
            relatives.push(Relative { piece, reached, busy, rivals, hints: self.hints(piece) });
        };
        add(&mut relatives, first, None);
        let mut index = 0;
        while let Some(web) = relatives.get(index).map(|relative| self.state.pieces[relative.piece].web) {
            for &link in kinship.links.get(web.0 as usize) {
                add(&mut relatives, if link.whole == web { link.part } else { link.whole }, Some((index, link)));
            }
            index += 1;
        }
        relatives
    }

    fn place_relatives(&mut self, relatives: &[Relative]) {
        let (family, allowed) = self.choices(relatives[0].piece);
        let plans = ones(allowed).map(|member| self.plan(relatives, self.registers.register(family, member)));
        let best = plans.fold((0.0, Plan::new()), |best, plan| if plan.0 > best.0 { plan } else { best });
        for (relative, register) in relatives.iter().zip(best.1) {
            if let Some(register) = register {
                self.assign(relative.piece, register);
            }
        }
    }

    /// What follows from giving `first` to the first relative, and the frequency of the moves that it saves.
    fn plan(&self, relatives: &[Relative], first: PhysReg) -> (f32, Plan) {
        let (mut saved, mut plan): (f32, Plan) = (0.0, smallvec![]);
        for relative in relatives {
            let (family, allowed) = self.choices(relative.piece);
            let is_implied = |register: PhysReg| match relative.reached {
                None => register == first,
                Some((from, link)) if link.whole == self.state.pieces[relative.piece].web => {
                    self.registers.part(register, link.index.into()) == plan[from]
                }
                Some((from, link)) => {
                    plan[from].and_then(|whole| self.registers.part(whole, link.index.into())) == Some(register)
                }
            };
            let is_reached = relative.reached.is_none_or(|(from, _)| plan[from].is_some());
            let taken = ones(relative.rivals)
                .filter_map(|rival| plan[rival])
                .fold(relative.busy, |units, register| units | self.registers.units(register));
            let member = ones(if is_reached { allowed } else { 0 })
                .find(|&member| is_implied(self.registers.register(family, member)))
                .filter(|&member| self.registers.member_units(family)[member] & taken == 0);
            if let Some(member) = member {
                saved += relative.reached.map_or(0.0, |(_, link)| link.frequency);
                saved += relative.hints.iter().find(|hint| hint.0 == member).map_or(0.0, |hint| hint.1);
            }
            plan.push(member.map(|member| self.registers.register(family, member)));
        }
        (saved, plan)
    }
}
