//! The order of a vector loop's code, and what that costs for a number of lanes.

use cranelift_entity::SecondaryMap;
use extant_edit::editor::Editor;
use extant_ir::{Intrinsic, Opcode, Type};

use super::dag::{Node, NodeData, Source};
use super::lower::Code;
use crate::analysis::Result;
use crate::analysis::memory::Memory;
use crate::analysis::trip::Trip;
use crate::costs::{Operation, VectorCosts};
use crate::remark::Obstacle;

/// The registers that are kept for the temporaries of selection.
const SPARE_REGISTERS: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Node(Node),
    /// The load or the store of the group with this index.
    Transfer(usize),
}

/// Each value comes just before its first user, so that few are live at once. No load passes a later store.
pub(crate) struct Schedule {
    pub items: Vec<Item>,
    is_placed: SecondaryMap<Node, bool>,
    is_done: Vec<bool>,
}

impl Schedule {
    pub fn of(code: &Code, memory: &Memory) -> Schedule {
        let mut groups: Vec<usize> = (0..memory.groups.len()).collect();
        let mut this =
            Schedule { items: Vec::new(), is_placed: SecondaryMap::new(), is_done: vec![false; groups.len()] };
        groups.sort_unstable_by_key(|&group| memory.groups[group].place);
        for (position, &store) in groups.iter().enumerate().filter(|&(_, &group)| memory.groups[group].is_store) {
            code.transfers[store].fields.iter().for_each(|&field| this.place(code, field));
            groups[..=position].iter().for_each(|&group| this.transfer(code, group));
        }
        code.accumulations.iter().for_each(|accumulation| this.place(code, accumulation.next));
        this
    }

    fn transfer(&mut self, code: &Code, group: usize) {
        if !std::mem::replace(&mut self.is_done[group], true) {
            code.transfers[group].mask.inspect(|&mask| self.place(code, mask));
            self.items.push(Item::Transfer(group));
        }
    }

    fn place(&mut self, code: &Code, node: Node) {
        if std::mem::replace(&mut self.is_placed[node], true) {
            return;
        } else if let Source::Field(group, _) = code.dag[node].source {
            self.transfer(code, group);
        }
        code.dag[node].operands.iter().for_each(|&operand| self.place(code, operand));
        self.items.push(Item::Node(node));
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.items.iter().filter_map(|&item| if let Item::Node(node) = item { Some(node) } else { None })
    }
}

/// What one trip of the loop costs as it is. A conditional block counts half.
pub(crate) fn scalar_cost(editor: &Editor, trip: &Trip) -> u32 {
    let of_step = |step: &crate::analysis::trip::Step| match editor.body[step.inst].opcode {
        Opcode::GetElementPtr => 0,
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem | Opcode::FDiv => 4,
        Opcode::Call => editor.cost(step.inst).max(2),
        _ => editor.cost(step.inst),
    };
    let halves: u32 = trip.steps.iter().map(|step| of_step(step) << u32::from(trip.is_certain(step.block))).sum();
    let branches = trip.edges.iter().filter(|edge| edge.condition.is_some()).count() + trip.exits.len();
    halves.div_ceil(2) + branches as u32
}

/// Costs one vector's worth of trips.
pub(crate) struct Estimate<'e> {
    pub target: &'e dyn VectorCosts,
    pub code: &'e Code,
    pub memory: &'e Memory,
    pub schedule: &'e Schedule,
    pub register_bits: u32,
    pub pointer_bits: u32,
    pub lanes: u32,
}

impl Estimate<'_> {
    /// How many registers the lanes of this width take.
    pub fn registers(&self, bits: u32) -> u32 {
        (bits * self.lanes).div_ceil(self.register_bits)
    }

    fn each(&self, operation: Operation, lane: Type) -> Result<u32> {
        let lane = if lane.is_pointer() { Type::int(self.pointer_bits) } else { lane };
        self.target.vector_cost(operation, lane).ok_or(match operation {
            Operation::Call(Intrinsic::MaskedLoad) => Obstacle::GuardedLoad,
            Operation::Call(Intrinsic::MaskedStore) => Obstacle::GuardedStore,
            Operation::Plain(opcode) | Operation::ShiftByLanes(opcode) => Obstacle::Unsupported(opcode.keyword()),
            Operation::Call(intrinsic) => Obstacle::Unsupported(intrinsic.keyword()),
            Operation::Reverse | Operation::Interleave(_) => Obstacle::Stride,
        })
    }

    /// Takes lanes from one width to another, a factor of two at a time.
    fn resize(&self, extension: Opcode, from: u32, to: u32) -> Result<u32> {
        let (opcode, steps) = if from < to { (extension, from + 1..to + 1) } else { (Opcode::Trunc, to..from) };
        let widths = [8, 16, 32, 64].into_iter().filter(|bits| steps.contains(bits));
        widths.map(|bits| Ok(self.each(Operation::Plain(opcode), Type::int(bits))? * self.registers(bits))).sum()
    }

    fn of_node(&self, node: Node) -> Result<u32> {
        use Opcode::*;
        let dag = &self.code.dag;
        let NodeData { source, ref operands, lane, bits, is_invariant } = dag[node];
        let operation = match source {
            Source::Apply(operation, ..) => operation,
            Source::Counter(_) => return Ok(self.registers(bits)),
            _ => return Ok(0),
        };
        let (first, as_int) = (&dag[operands[0]], if lane == Type::I1 { Type::int(bits) } else { lane });
        let masks = operands.iter().map(|&it| &dag[it]).filter(|it| it.lane == Type::I1 && !it.is_invariant);
        let resizes = masks.map(|mask| self.resize(SExt, mask.bits, bits)).sum::<Result<u32>>()?;
        let own = match operation {
            Operation::Plain(opcode @ (ZExt | SExt)) if first.lane == Type::I1 => {
                u32::from(opcode == ZExt) * self.registers(bits)
            }
            Operation::Plain(opcode @ (ZExt | SExt | Trunc)) => self.resize(opcode, first.bits, bits)?,
            Operation::Plain(Freeze | BitCast) => 0,
            Operation::Plain(Select) if lane == Type::I1 => self.registers(bits),
            Operation::Plain(Select) if operands[1..].iter().any(|&arm| dag[arm].source == Source::Constant(0)) => {
                self.registers(bits)
            }
            Operation::Plain(opcode @ (Shl | LShr | AShr)) if !dag[operands[1]].is_invariant => {
                self.each(Operation::ShiftByLanes(opcode), lane)? * self.registers(bits)
            }
            Operation::Plain(ICmp | FCmp) => self.each(operation, first.lane)? * self.registers(bits),
            Operation::Plain(opcode @ (SiToFp | UiToFp | FpToSi | FpToUi)) => {
                let [int, float] =
                    if matches!(opcode, SiToFp | UiToFp) { [first.lane, lane] } else { [lane, first.lane] };
                self.each(Operation::Plain(FAdd), float)?;
                let steps = 1 + u32::from(first.bits != bits);
                steps * self.each(operation, int)? * self.registers(bits.max(first.bits))
            }
            Operation::Plain(FpExt | FpTrunc) => self.each(operation, Type::DOUBLE)? * self.registers(64),
            _ => self.each(operation, as_int)? * self.registers(bits),
        };
        Ok(if is_invariant { 0 } else { own + resizes })
    }

    fn bits_of(&self, lane: Type) -> u32 {
        lane.int_bits().or(lane.float_kind().map(|kind| kind.bits())).unwrap_or(self.pointer_bits)
    }

    fn of_transfer(&self, index: usize) -> Result<u32> {
        let group = &self.memory.groups[index];
        let (bits, is_reversed) = (self.bits_of(group.lane), self.memory.is_reversed(group));
        let masked = if group.is_store { Intrinsic::MaskedStore } else { Intrinsic::MaskedLoad };
        let parts = [
            (group.fields > 1, Operation::Interleave(group.fields)),
            (is_reversed, Operation::Reverse),
            (is_reversed && group.is_masked, Operation::Reverse),
            (group.is_masked, Operation::Call(masked)),
        ];
        let extra =
            parts.into_iter().filter(|part| part.0).map(|part| self.each(part.1, group.lane)).sum::<Result<u32>>()?;
        let resize = self.code.transfers[index]
            .mask
            .map_or(Ok(0), |it| self.resize(Opcode::SExt, self.code.dag[it].bits, bits))?;
        let count = self.registers(bits) * group.fields;
        let is_paired = self.target.pairs_vectors() && group.fields == 1;
        // Less than half a register is moved as a scalar.
        let moves = if bits * self.lanes < 64 { 2 * count } else { count.div_ceil(1 + u32::from(is_paired)) };
        Ok(moves + extra * count + resize)
    }

    /// The most registers that are live at once.
    fn pressure(&self) -> u32 {
        let (dag, mut is_live) = (&self.code.dag, SecondaryMap::<Node, bool>::new());
        let is_fixed = |node: Node| dag[node].is_invariant || matches!(dag[node].source, Source::Counter(_));
        let (mut fixed, mut live, mut most) = (0, 0, 0);
        let mut read =
            |node: Node, is_live: &mut SecondaryMap<Node, bool>| match std::mem::replace(&mut is_live[node], true) {
                false if is_fixed(node) => {
                    fixed += if dag[node].is_invariant { 1 } else { self.registers(dag[node].bits) + 1 };
                    0
                }
                false => self.registers(dag[node].bits),
                true => 0,
            };
        live += self.code.accumulations.iter().map(|it| read(it.next, &mut is_live)).sum::<u32>();
        for &item in self.schedule.items.iter().rev() {
            let operands = match item {
                Item::Node(node) if is_fixed(node) => continue,
                Item::Node(node) => {
                    live -= if matches!(dag[node].source, Source::Accumulator(_)) {
                        0
                    } else {
                        self.registers(dag[node].bits)
                    };
                    &dag[node].operands[..]
                }
                Item::Transfer(group) => {
                    live += self.code.transfers[group].mask.map_or(0, |mask| read(mask, &mut is_live));
                    &self.code.transfers[group].fields[..]
                }
            };
            live += operands.iter().map(|&operand| read(operand, &mut is_live)).sum::<u32>();
            most = most.max(live);
        }
        fixed + most
    }

    /// The instructions for one vector, with a store and a load for each register that is lacking.
    pub fn total(&self) -> Result<u32> {
        let cost = |&item: &Item| match item {
            Item::Node(node) => self.of_node(node),
            Item::Transfer(group) => self.of_transfer(group),
        };
        let spills = (self.pressure() + SPARE_REGISTERS).saturating_sub(self.target.vector_registers());
        Ok(self.schedule.items.iter().map(cost).sum::<Result<u32>>()? + 2 * spills)
    }
}
