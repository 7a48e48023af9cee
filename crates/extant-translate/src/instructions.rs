//! The dispatch on IR opcodes, and the instructions that only compute.

use extant_abi::Regs;
use extant_ir::{self as ir, Detail, FloatPredicate, InstData, IntPredicate, Opcode as Ir, Value};
use extant_mir::{Flags, Opcode, Pred, Reg, Ty, op};

use super::Lowering;

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, inst: ir::Inst) {
        let body = self.ir.body;
        let (data, operands) = (&body[inst], body.operands(inst));
        match data.opcode {
            Ir::Ret => self.ret(operands.first().copied()),
            Ir::Br => self.br(inst),
            Ir::Switch => self.switch(inst),
            Ir::IndirectBr => self.indirect_branch(operands[0]),
            Ir::Resume => self.resume(operands[0]),
            Ir::Unreachable => _ = self.builder.emit(op::UNREACHABLE, (), ()),
            Ir::Call | Ir::Invoke | Ir::CallBr => self.call(inst),
            Ir::LandingPad => self.landing_pad(inst),
            Ir::Phi => self.phi(inst),
            Ir::Alloca => self.alloca(inst),
            Ir::Load => self.load(inst),
            Ir::Store => self.store(inst),
            Ir::Fence => self.fence(inst),
            Ir::CmpXchg => self.compare_exchange(inst),
            Ir::AtomicRmw => self.read_modify_write(inst),
            Ir::VaArg => self.va_arg(inst),
            Ir::ExtractValue => self.extract_value(inst),
            Ir::InsertValue => self.insert_value(inst),
            Ir::Select => {
                let regs = self.select_members(data.flags, operands);
                self.define_all(inst, &regs);
            }
            Ir::Freeze => {
                let mut regs = self.members(operands[0]);
                regs.iter_mut().for_each(|reg| *reg = self.builder.unary(op::G_FREEZE, *reg));
                self.define_all(inst, &regs);
            }
            _ => {
                let reg = self.operation(data, operands);
                self.define(inst, reg);
            }
        }
    }

    /// An instruction or a constant expression that computes one scalar or vector.
    pub(super) fn operation(&mut self, data: &InstData, operands: &[Value]) -> Reg {
        let ty = self.ty(data.ty);
        if let (Ir::GetElementPtr, Detail::Gep(source)) = (data.opcode, data.detail) {
            return self.element_address(ty, source, data.flags, operands);
        }
        let a = self.value(operands[0]);
        if (ty.element() == Ty::F16 || self.builder.ty(a).element() == Ty::F16)
            && let Some(result) = self.bfloat_operation(data, operands)
        {
            return result;
        }
        let Some(&second) = operands.get(1) else { return self.unary(data.opcode, data.flags, ty, a) };
        let b = self.value(second);
        match (data.opcode, data.detail) {
            (_, Detail::ICmp(predicate)) => {
                let result = self.builder.compare(ty, int_predicate(predicate), a, b);
                self.flag(result, data.flags)
            }
            (_, Detail::FCmp(predicate)) => self.compare_floats(predicate, data.flags, a, b),
            (Ir::ExtractElement, _) => {
                let index = self.resize(op::G_ZEXT, self.word, b);
                self.builder.value(op::G_EXTRACT_LANE, ty, (a, index))
            }
            (Ir::InsertElement, _) => {
                let index = self.value(operands[2]);
                let index = self.resize(op::G_ZEXT, self.word, index);
                self.builder.value(op::G_INSERT_LANE, ty, (a, b, index))
            }
            (Ir::ShuffleVector, _) => self.builder.shuffle(a, b, self.ir.shuffle_mask(operands[2])),
            _ => self.binary(data.opcode, data.flags, a, b),
        }
    }

    /// A cast or `fneg`.
    pub(super) fn unary(&mut self, opcode: Ir, flags: ir::Flags, ty: Ty, a: Reg) -> Reg {
        match opcode {
            Ir::BitCast | Ir::AddrSpaceCast => self.builder.bitcast(ty, a),
            Ir::PtrToInt | Ir::PtrToAddr | Ir::IntToPtr => self.resize(op::G_ZEXT, ty, a),
            _ => {
                let result = self.builder.value(generic_opcode(opcode), ty, a);
                self.flag(result, flags)
            }
        }
    }

    /// Arithmetic on two inputs.
    #[inline]
    pub(super) fn binary(&mut self, opcode: Ir, flags: ir::Flags, a: Reg, b: Reg) -> Reg {
        if opcode == Ir::FRem {
            return self.float_remainder(a, b);
        }
        let result = self.builder.binary(generic_opcode(opcode), a, b);
        self.flag(result, flags)
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, flags: ir::Flags, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a).with_bits(1);
        let Some(pred) = float_predicate(predicate) else {
            return self.builder.add_constant(ty, i64::from(predicate == FloatPredicate::True));
        };
        let result = self.builder.value(op::G_FCMP, ty, (pred, a, b));
        self.flag(result, flags)
    }

    /// An integer comparison, whose result is `i1` or a vector of that.
    pub(super) fn compare(&mut self, pred: Pred, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a).with_bits(1);
        self.builder.compare(ty, pred, a, b)
    }

    /// An integer comparison with a constant.
    pub(super) fn compare_with(&mut self, pred: Pred, a: Reg, constant: i64) -> Reg {
        let ty = self.builder.ty(a);
        let b = self.builder.add_constant(ty, constant);
        self.compare(pred, a, b)
    }

    /// Puts the counterparts of `flags` on the instruction that has just made `result`.
    #[inline]
    pub(super) fn flag(&mut self, result: Reg, flags: ir::Flags) -> Reg {
        const COUNTERPARTS: [(ir::Flags, Flags); 8] = [
            (ir::Flags::NUW, Flags::NUW),
            (ir::Flags::NSW, Flags::NSW),
            (ir::Flags::EXACT, Flags::EXACT),
            (ir::Flags::NNEG, Flags::NNEG),
            (ir::Flags::DISJOINT, Flags::DISJOINT),
            (ir::Flags::SAMESIGN, Flags::SAMESIGN),
            (ir::Flags::NNAN, Flags::NNAN),
            (ir::Flags::CONTRACT, Flags::CONTRACT),
        ];
        if let Some(inst) = self.builder.producer(result).filter(|_| flags != ir::Flags::NONE) {
            self.builder[inst].flags =
                COUNTERPARTS.iter().filter(|pair| flags.contains(pair.0)).map(|pair| pair.1).collect();
        }
        result
    }

    fn select_members(&mut self, flags: ir::Flags, operands: &[Value]) -> Regs {
        let (condition, mut regs) = (self.value(operands[0]), self.members(operands[1]));
        for (reg, other) in regs.iter_mut().zip(self.members(operands[2])) {
            let result = self.builder.select(condition, *reg, other);
            *reg = self.flag(result, flags);
        }
        regs
    }
}

#[inline]
fn generic_opcode(opcode: Ir) -> Opcode {
    match opcode {
        Ir::Add => op::G_ADD,
        Ir::Sub => op::G_SUB,
        Ir::Mul => op::G_MUL,
        Ir::UDiv => op::G_UDIV,
        Ir::SDiv => op::G_SDIV,
        Ir::URem => op::G_UREM,
        Ir::SRem => op::G_SREM,
        Ir::Shl => op::G_SHL,
        Ir::LShr => op::G_LSHR,
        Ir::AShr => op::G_ASHR,
        Ir::And => op::G_AND,
        Ir::Or => op::G_OR,
        Ir::Xor => op::G_XOR,
        Ir::FAdd => op::G_FADD,
        Ir::FSub => op::G_FSUB,
        Ir::FMul => op::G_FMUL,
        Ir::FDiv => op::G_FDIV,
        Ir::FNeg => op::G_FNEG,
        Ir::Trunc => op::G_TRUNC,
        Ir::ZExt => op::G_ZEXT,
        Ir::SExt => op::G_SEXT,
        Ir::FpToUi => op::G_FPTOUI,
        Ir::FpToSi => op::G_FPTOSI,
        Ir::UiToFp => op::G_UITOFP,
        Ir::SiToFp => op::G_SITOFP,
        Ir::FpTrunc => op::G_FPTRUNC,
        Ir::FpExt => op::G_FPEXT,
        _ => unreachable!("`{opcode}` is not one generic instruction"),
    }
}

fn int_predicate(predicate: IntPredicate) -> Pred {
    match predicate {
        IntPredicate::Eq => Pred::Eq,
        IntPredicate::Ne => Pred::Ne,
        IntPredicate::Ugt => Pred::Ugt,
        IntPredicate::Uge => Pred::Uge,
        IntPredicate::Ult => Pred::Ult,
        IntPredicate::Ule => Pred::Ule,
        IntPredicate::Sgt => Pred::Sgt,
        IntPredicate::Sge => Pred::Sge,
        IntPredicate::Slt => Pred::Slt,
        IntPredicate::Sle => Pred::Sle,
    }
}

/// None for the two predicates that are constant.
fn float_predicate(predicate: FloatPredicate) -> Option<Pred> {
    Some(match predicate {
        FloatPredicate::False | FloatPredicate::True => return None,
        FloatPredicate::Oeq => Pred::FOeq,
        FloatPredicate::Ogt => Pred::FOgt,
        FloatPredicate::Oge => Pred::FOge,
        FloatPredicate::Olt => Pred::FOlt,
        FloatPredicate::Ole => Pred::FOle,
        FloatPredicate::One => Pred::FOne,
        FloatPredicate::Ord => Pred::FOrd,
        FloatPredicate::Uno => Pred::FUno,
        FloatPredicate::Ueq => Pred::FUeq,
        FloatPredicate::Ugt => Pred::FUgt,
        FloatPredicate::Uge => Pred::FUge,
        FloatPredicate::Ult => Pred::FUlt,
        FloatPredicate::Ule => Pred::FUle,
        FloatPredicate::Une => Pred::FUne,
    })
}
