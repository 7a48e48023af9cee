//! Operations in which each lane of the result depends on the same lane of the inputs.

use extant_mir::{Flags, Inst, Opcode, Operand, Reg, Ty, op};
use smallvec::SmallVec;

use super::super::lanes::{FULL, VectorBuilder, filling};
use super::{Pieces, Splitter, Value};

/// An input of a lane-wise operation.
#[derive(Clone, Copy)]
pub enum Input {
    Lanes(Value),
    /// The same for every piece.
    Shared(Operand),
}

impl Input {
    fn value(self) -> Option<Value> {
        if let Input::Lanes(value) = self { Some(value) } else { None }
    }
}

type Inputs = SmallVec<[Input; 4]>;

/// How the input at `index` must be extended for `opcode` to work on promoted lanes, if it can.
pub fn promotion(opcode: Opcode, index: usize) -> Option<Opcode> {
    Some(match (opcode, index) {
        (op::G_SHL | op::G_ASHR, 1) => op::G_ZEXT,
        (op::G_ADD | op::G_SUB | op::G_MUL | op::G_AND | op::G_OR | op::G_XOR, _) => op::G_ANYEXT,
        (op::G_SHL | op::G_FREEZE | op::G_SEXT_INREG, _) => op::G_ANYEXT,
        (op::G_LSHR | op::G_UDIV | op::G_UREM | op::G_UMIN | op::G_UMAX | op::G_USUBSAT | op::G_CTPOP, _) => op::G_ZEXT,
        (op::G_ASHR | op::G_SDIV | op::G_SREM | op::G_SMIN | op::G_SMAX | op::G_ABS, _) => op::G_SEXT,
        _ => return None,
    })
}

impl Splitter<'_> {
    pub(super) fn split_lanewise(&mut self, inst: Inst) {
        let mut inputs = Inputs::new();
        for index in 0..self.builder.inputs(inst).len() {
            inputs.push(match self.builder.inputs(inst)[index] {
                Operand::Reg(reg, _) if self.builder.ty(reg).is_vector() => Input::Lanes(self.value(reg)),
                other => Input::Shared(other),
            });
        }
        let is_in_vectors = self.builder.results(inst).len() == 1
            && self.piece_type(self.result_type(inst)).is_vector()
            && inputs.iter().filter_map(|input| input.value()).all(|value| !value.is_in_scalars());
        match is_in_vectors.then(|| self.by_piece(inst, &mut inputs.clone())).flatten() {
            Some(value) => self.define(inst, value),
            None => self.by_lane(inst, &inputs),
        }
    }

    fn by_piece(&mut self, inst: Inst, inputs: &mut [Input]) -> Option<Value> {
        let (opcode, flags, ty) = (self.builder[inst].opcode(), self.builder[inst].flags, self.result_type(inst));
        let first = inputs.iter().find_map(|input| input.value())?;
        Some(match opcode {
            op::G_ZEXT | op::G_SEXT | op::G_ANYEXT | op::G_TRUNC => self.resize(opcode, first, ty),
            op::G_FPEXT | op::G_FPTRUNC | op::G_SITOFP | op::G_UITOFP => self.convert(opcode, first, ty)?,
            op::G_FPTOSI | op::G_FPTOUI | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => self.convert(opcode, first, ty)?,
            op::G_ICMP | op::G_FCMP => self.compare(inst, first, inputs[2].value()?),
            op::G_SELECT => self.select(inputs[0], inputs[1].value()?, inputs[2].value()?),
            op::G_SADD_NEIGHBOURS | op::G_UADD_NEIGHBOURS | op::G_SADD_PRODUCTS | op::G_ADD_DISTANCES => {
                self.make(ty, |splitter, piece, index| {
                    let narrow: Pieces =
                        inputs.iter().filter_map(|input| Some(splitter.piece(input.value()?, index))).collect();
                    splitter.builder.value(opcode, piece, &narrow[..])
                })
            }
            op::G_SDIV | op::G_UDIV | op::G_SREM | op::G_UREM if self.may_trap_on_padding(inst) => return None,
            op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT if !first.is_natural() => first,
            op::G_FADD | op::G_FSUB | op::G_FMUL | op::G_FDIV | op::G_FSQRT if self.computes_in_floats(opcode, ty) => {
                for input in inputs.iter_mut() {
                    *input = Input::Lanes(self.widen_floats(input.value()?, 32));
                }
                let wide = self.apply(opcode, Flags::empty(), ty.with_element(Ty::F32), inputs);
                self.convert(op::G_FPTRUNC, wide, ty)?
            }
            _ if first.is_natural() => self.apply(opcode, flags, ty, inputs),
            _ => self.apply_promoted(opcode, ty, inputs)?,
        })
    }

    /// Whether lanes of `half` are better off as `float`, which has bits enough that rounding twice does no harm.
    fn computes_in_floats(&self, opcode: Opcode, ty: Ty) -> bool {
        let has = |opcode, element| self.target.has_vector(opcode, filling(FULL, element));
        ty.element() == Ty::F16 && !has(opcode, Ty::F16) && has(opcode, Ty::F32) && has(op::G_FPTRUNC, Ty::F32)
    }

    fn may_trap_on_padding(&self, division: Inst) -> bool {
        matches!(self.builder.constant(self.builder.input(division, 1)), None | Some(0 | -1))
    }

    fn apply_promoted(&mut self, opcode: Opcode, ty: Ty, inputs: &mut [Input]) -> Option<Value> {
        let bits = self.common_width(inputs.iter().filter_map(|input| input.value()));
        for (index, input) in inputs.iter_mut().enumerate() {
            if let Input::Lanes(value) = input {
                let extend = promotion(opcode, index)?;
                *value = self.resize(extend, *value, ty.with_bits(bits));
            }
        }
        let result = self.apply(opcode, Flags::empty(), ty.with_bits(bits), inputs);
        let keeps_masks = matches!(opcode, op::G_AND | op::G_OR | op::G_XOR);
        Some(if keeps_masks { result } else { self.resize(op::G_TRUNC, result, ty) })
    }

    fn compare(&mut self, inst: Inst, a: Value, b: Value) -> Value {
        let (data, pred) = (self.builder[inst], self.builder.inputs(inst)[0].pred());
        let held = a.ty.with_bits(self.common_width([a, b]));
        let extend = if pred.is_signed() { op::G_SEXT } else { op::G_ZEXT };
        let [a, b] = [a, b].map(|value| if value.is_natural() { value } else { self.resize(extend, value, held) });
        let inputs = [Input::Shared(pred.into()), Input::Lanes(a), Input::Lanes(b)];
        self.apply(data.opcode(), data.flags & Flags::NNAN, held, &inputs)
    }

    fn select(&mut self, condition: Input, a: Value, b: Value) -> Value {
        let bits = self.common_width([a, b]);
        let [a, b] = [a, b].map(|value| if value.is_mask() { self.resize_mask(value, bits) } else { value.held() });
        let condition = condition.value().map_or(condition, |mask| Input::Lanes(self.resize_mask(mask, bits)));
        self.apply(op::G_SELECT, Flags::empty(), a.ty, &[condition, Input::Lanes(a), Input::Lanes(b)])
    }

    /// The lane width in which to combine values of one type. Only masks differ, and constant ones adapt freely.
    pub(super) fn common_width(&self, values: impl IntoIterator<Item = Value>) -> u32 {
        let ranked = values.into_iter().map(|value| (value.is_mask() && self.is_constant(value), value.piece.bits()));
        ranked.min().map_or(8, |(_, bits)| bits)
    }

    /// `opcode value, constant`.
    pub(super) fn apply_with(&mut self, opcode: Opcode, value: Value, constant: i64) -> Value {
        let constant = self.builder.add_constant(value.ty, constant);
        let constant = self.value(constant);
        self.apply(opcode, Flags::empty(), value.ty, &[Input::Lanes(value), Input::Lanes(constant)])
    }

    /// Applies `opcode` to natural values whose lanes differ in width by a factor of two at most. If they do
    /// differ, each step fills a whole register with wide lanes, and half of one with narrow lanes.
    pub(super) fn apply(&mut self, opcode: Opcode, flags: Flags, ty: Ty, inputs: &[Input]) -> Value {
        let other_width = inputs
            .iter()
            .filter_map(|input| input.value())
            .map(|value| value.ty.bits())
            .find(|&bits| bits != ty.bits());
        let count = match other_width.map(|bits| bits.max(ty.bits())) {
            Some(wide) => self.piece_type(ty.with_bits(wide)).lanes().max(FULL / wide),
            None => self.piece_type(ty).lanes(),
        };
        let steps: Pieces =
            (0..ty.lanes().div_ceil(count)).map(|_| self.builder.add_reg(ty.with_lanes(count))).collect();
        // The high half of a register is widened first, so that the low half can be widened in place.
        let is_widening = other_width.is_some_and(|bits| bits < ty.bits()) && steps.len().is_multiple_of(2);
        for index in (0..steps.len()).map(|index| index ^ usize::from(is_widening)) {
            let (start, result) = (index as u32 * count, steps[index]);
            let operands: SmallVec<[Operand; 4]> = inputs.iter().map(|&input| self.part(input, start, count)).collect();
            let step = self.builder.emit(opcode, result, &operands[..]);
            self.builder[step].flags = flags;
            if start + count > ty.lanes() {
                self.live_lanes.insert(step, ty.lanes() - start);
            }
        }
        self.make(ty, |splitter, piece, index| {
            let index = index as usize;
            if piece.lanes() <= count {
                return splitter.builder.slice(steps[index], 0, piece.lanes());
            }
            match steps.get(2 * index + 1) {
                Some(&high) => splitter.builder.concat(steps[2 * index], high),
                None => splitter.builder.slice(steps[2 * index], 0, piece.lanes()),
            }
        })
    }

    fn part(&mut self, input: Input, start: u32, count: u32) -> Operand {
        match input {
            Input::Shared(operand) => operand,
            Input::Lanes(value) => {
                let piece = self.piece(value, start / value.piece.lanes());
                self.builder.slice(piece, start % value.piece.lanes(), count).into()
            }
        }
    }

    /// The last resort: one scalar instruction for each lane.
    fn by_lane(&mut self, inst: Inst, inputs: &[Input]) {
        let data = self.builder[inst];
        let results: SmallVec<[Reg; 2]> = self.builder.result_regs(inst).collect();
        let mut columns: SmallVec<[Pieces; 2]> = results.iter().map(|_| Pieces::new()).collect();
        for lane in 0..self.result_type(inst).lanes() {
            let operand = |input: &Input| match *input {
                Input::Lanes(value) => self.scalar(value, lane).into(),
                Input::Shared(operand) => operand,
            };
            let operands: SmallVec<[Operand; 4]> = inputs.iter().map(operand).collect();
            let mut scalars = SmallVec::<[Reg; 2]>::new();
            for (&result, column) in results.iter().zip(&mut columns) {
                let element = self.builder.ty(result).element();
                let scalar = self.builder.add_reg(element);
                scalars.push(scalar);
                column.push(scalar);
            }
            let scalar = self.builder.emit(data.opcode(), &scalars[..], &operands[..]);
            self.builder[scalar].flags = data.flags;
        }
        for (&result, column) in results.iter().zip(&columns) {
            let value = self.collect(self.builder.ty(result), column);
            self.define_reg(result, value);
        }
    }
}
