//! The dispatch on intrinsics, and those for integers, the stack and the processor.

use extant_abi::Regs;
use extant_ir::Intrinsic::*;
use extant_ir::{self as ir, Attr, Call, Intrinsic};
use extant_mir::{Access, Flags, Leaf, Opcode, Pred, Reg, Signing, SlotKind, Ty, op};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::protector::load_secret;

/// A call of an intrinsic, with aggregates flattened and metadata left out.
pub(super) struct IntrinsicCall<'a> {
    pub call: Call<'a>,
    pub name: &'a [u8],
    pub flags: ir::Flags,
    pub args: Regs,
    pub results: SmallVec<[Ty; 2]>,
}

impl IntrinsicCall<'_> {
    /// Whether the `i1` constant at `index` is set.
    pub fn is_set(&self, index: usize) -> bool {
        !self.call.args[index].is_zero()
    }
}

/// The generic opcode that has the same inputs and results as `intrinsic`.
pub(super) fn same_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        SMax => op::G_SMAX,
        SMin => op::G_SMIN,
        UMax => op::G_UMAX,
        UMin => op::G_UMIN,
        BitReverse => op::G_BITREVERSE,
        BSwap => op::G_BSWAP,
        Ctpop => op::G_CTPOP,
        SAddWithOverflow => op::G_SADDO,
        UAddWithOverflow => op::G_UADDO,
        SSubWithOverflow => op::G_SSUBO,
        USubWithOverflow => op::G_USUBO,
        SMulWithOverflow => op::G_SMULO,
        UMulWithOverflow => op::G_UMULO,
        SAddSat => op::G_SADDSAT,
        UAddSat => op::G_UADDSAT,
        SSubSat => op::G_SSUBSAT,
        USubSat => op::G_USUBSAT,
        Sqrt => op::G_FSQRT,
        Fma => op::G_FMA,
        FAbs => op::G_FABS,
        CopySign => op::G_FCOPYSIGN,
        MinNum => op::G_FMINNUM,
        MaxNum => op::G_FMAXNUM,
        Minimum => op::G_FMINIMUM,
        Maximum => op::G_FMAXIMUM,
        Floor => op::G_FFLOOR,
        Ceil => op::G_FCEIL,
        Trunc => op::G_FTRUNC,
        Rint => op::G_FRINT,
        NearbyInt => op::G_FNEARBYINT,
        Round => op::G_FROUND,
        RoundEven => op::G_FROUNDEVEN,
        FpToSiSat => op::G_FPTOSI_SAT,
        FpToUiSat => op::G_FPTOUI_SAT,
        ThreadPointer => op::G_THREAD_POINTER,
        StackSave => op::G_GET_SP,
        _ => return None,
    })
}

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic(&mut self, inst: ir::Inst, intrinsic: Intrinsic, call: Call<'a>) {
        let ir = self.ir;
        match intrinsic {
            LifetimeStart | LifetimeEnd | InvariantEnd | Assume | NoAliasScopeDecl | DoNothing | SideEffect
            | FakeUse | VarAnnotation | CodeviewAnnotation | PseudoProbe | VaEnd | DbgValue | DbgDeclare
            | DbgAssign | DbgLabel => return,
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                return self.transfer_intrinsic(inst, intrinsic, call);
            }
            _ => {}
        }
        let (data, name) = (&ir.body[inst], call.callee.as_global().map_or(&[][..], |callee| &ir.module[callee].name));
        if matches!(intrinsic, Target | ReadCycleCounter) && self.assembly_intrinsic(inst, call, name) {
            return;
        }
        if intrinsic != Unknown {
            let mut args = Regs::new();
            call.args
                .iter()
                .filter(|arg| arg.as_metadata().is_none())
                .for_each(|&arg| self.push_members(arg, &mut args));
            let results = self.layout(data.ty).iter().map(|&(ty, _)| ty).collect();
            let application = IntrinsicCall { call, name, flags: data.flags, args, results };
            let has_bfloat = call.args.iter().any(|&arg| self.is_bfloat(ir.type_of(arg))) || self.is_bfloat(data.ty);
            let apply = if has_bfloat && data.ty != ir::Type::VOID { Self::bfloat_intrinsic } else { Self::apply };
            if let Some(regs) = apply(self, intrinsic, &application) {
                return self.define_all(inst, &regs);
            }
        }
        self.reject(format_args!("the intrinsic `{}`", name.escape_ascii()));
    }

    /// Gives the results, or none if the intrinsic is not supported.
    pub(super) fn apply(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Regs> {
        let IntrinsicCall { args, results, .. } = application;
        if let Some(opcode) = same_opcode(intrinsic) {
            let regs: Regs = results.iter().map(|&ty| self.builder.add_reg(ty)).collect();
            self.builder.emit(opcode, &regs[..], &args[..]);
            return Some(regs.into_iter().map(|reg| self.flag(reg, application.flags)).collect());
        }
        match intrinsic {
            EhSjljSetjmp => self.set_jump(args[0]),
            EhSjljLongjmp => self.long_jump(args[0]),
            Target if let Some(name) = application.name.strip_prefix(b"llvm.x86.atomic.") => {
                self.atomic_with_test(name, args, results).map(|result| smallvec![result])
            }
            Target => self.target.intrinsic(&mut self.builder, str::from_utf8(application.name).ok()?, args, results),
            Constrained => self.constrained(application),
            _ if (Sqrt..=ArithmeticFence).contains(&intrinsic) => self.math(intrinsic, application),
            _ if results.is_empty() => self.effect(intrinsic, application).map(|()| Regs::new()),
            _ => {
                let result = self.integer(intrinsic, application).or_else(|| self.query(intrinsic, application));
                result.map(|reg| smallvec![reg]).or_else(|| self.vector(intrinsic, application))
            }
        }
    }

    fn integer(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Reg> {
        let (args, ty) = (&application.args, application.results[0]);
        Some(match intrinsic {
            Abs => self.builder.unary(op::G_ABS, args[0]),
            Ctlz | Cttz => {
                let count = self.builder.add_reg(ty);
                let inst = self.builder.emit(if intrinsic == Ctlz { op::G_CTLZ } else { op::G_CTTZ }, count, args[0]);
                self.builder[inst].flags.set(Flags::ZERO_IS_POISON, application.is_set(1));
                count
            }
            Fshl if args[0] == args[1] => self.builder.binary(op::G_ROTL, args[0], args[2]),
            Fshr if args[0] == args[1] => self.builder.binary(op::G_ROTR, args[0], args[2]),
            Fshl => self.builder.value(op::G_FSHL, ty, &args[..]),
            Fshr => self.builder.value(op::G_FSHR, ty, &args[..]),
            SCmp | UCmp => {
                let greater = if intrinsic == SCmp { Pred::Sgt } else { Pred::Ugt };
                let [is_greater, is_less] =
                    [greater, greater.swapped()].map(|pred| self.compare(pred, args[0], args[1]));
                let (one_or_zero, minus_one) =
                    (self.resize(op::G_ZEXT, ty, is_greater), self.builder.add_constant(ty, -1));
                self.builder.select(is_less, minus_one, one_or_zero)
            }
            PtrMask => {
                let mask = self.resize(op::G_ZEXT, ty, args[1]);
                self.builder.binary(op::G_AND, args[0], mask)
            }
            SShlSat | UShlSat => self.saturating_shift(intrinsic == SShlSat, args[0], args[1]),
            Clmul if ty.bits() <= 128 => self.carryless_product(args[0], args[1]),
            _ if (SMulFix..=UDivFixSat).contains(&intrinsic) => self.fixed_point(intrinsic, args)?,
            _ => return None,
        })
    }

    fn carryless_product(&mut self, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a);
        let (top, zero) = (i64::from(ty.bits()) - 1, self.builder.add_constant(ty, 0));
        (0..=top).fold(zero, |sum, bit| {
            let (row, raised) =
                (self.builder.binary_with(op::G_SHL, a, bit), self.builder.binary_with(op::G_SHL, b, top - bit));
            let mask = self.builder.binary_with(op::G_ASHR, raised, top);
            let term = self.builder.binary(op::G_AND, row, mask);
            self.builder.binary(op::G_XOR, sum, term)
        })
    }

    fn saturating_shift(&mut self, is_signed: bool, value: Reg, amount: Reg) -> Reg {
        let ty = self.builder.ty(value);
        let shifted = self.builder.binary(op::G_SHL, value, amount);
        let restored = self.builder.binary(if is_signed { op::G_ASHR } else { op::G_LSHR }, shifted, amount);
        let mut limit = self.builder.add_constant(ty, -1);
        if is_signed {
            let highest = self.builder.binary_with(op::G_LSHR, limit, (ty.bits() > 1).into());
            let sign = self.builder.binary_with(op::G_ASHR, value, (ty.bits() - 1).into());
            limit = self.builder.binary(op::G_XOR, highest, sign);
        }
        let fits = self.compare(Pred::Eq, restored, value);
        self.builder.select(fits, shifted, limit)
    }

    /// The intrinsics that ask about the program, rather than compute.
    fn query(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Reg> {
        let (args, ty) = (&application.args, application.results[0]);
        Some(match intrinsic {
            Expect
            | ExpectWithProbability
            | SsaCopy
            | ThreadLocalAddress
            | StripInvariantGroup
            | LaunderInvariantGroup
            | PtrAnnotation
            | Annotation
            | AdjustTrampoline => args[0],
            InvariantStart => self.builder.add_leaf(ty, Leaf::Undefined),
            IsConstant => self.builder.add_constant(ty, application.call.args[0].is_const().into()),
            AllowRuntimeCheck | AllowUbsanCheck => self.builder.add_constant(ty, 1),
            ObjectSize => self.builder.add_constant(ty, if application.is_set(1) { 0 } else { -1 }),
            EhTypeIdFor => {
                let id = self.type_id(application.call.args[0]);
                self.builder.add_constant(ty, id.0.into())
            }
            FrameAddress => self.frame_address(args[0])?,
            ReturnAddress => self.return_address(args[0])?,
            AddressOfReturnAddress => {
                let own = self.word_constant(0);
                let frame = self.frame_address(own)?;
                self.builder.offset(frame, self.target.frame_record_offsets()[1])
            }
            EhDwarfCfa if self.builder.constant(args[0]) == Some(0) => {
                let arguments = self.builder.frame.add_slot(SlotKind::Incoming(0), 0, self.target.stack_align_log2());
                self.builder.add_leaf(ty, Leaf::Slot(arguments, 0))
            }
            StackGuard => load_secret(&mut self.builder, self.ir, self.target),
            GetDynamicAreaOffset if ty == self.word => {
                let zero = self.word_constant(0);
                self.above_outgoing_area(zero)
            }
            LoadRelative => {
                let offset = self.resize(op::G_SEXT, self.word, args[1]);
                let address = self.builder.binary(op::G_ADD, args[0], offset);
                let distance = self.load_value(Ty::I32, address, Access::plain(4, 2));
                let distance = self.resize(op::G_SEXT, self.word, distance);
                self.builder.binary(op::G_ADD, args[0], distance)
            }
            _ => return None,
        })
    }

    /// The return address of the function `depth` calls up.
    pub(super) fn return_address(&mut self, depth: Reg) -> Option<Reg> {
        let frame = self.frame_address(depth)?;
        let address = self.frame_record_field(frame, self.target.frame_record_offsets()[1]);
        Some(match self.settings.hardening.signing {
            Signing::Never => address,
            _ => self.target.strip_signature(&mut self.builder, address),
        })
    }

    /// The frame address of the function `depth` calls up.
    fn frame_address(&mut self, depth: Reg) -> Option<Reg> {
        let depth = u16::try_from(self.builder.constant(depth)?).ok()?;
        self.builder.frame.needs_frame_pointer = true;
        let own = self.builder.value(op::G_FRAME_ADDRESS, self.word, ());
        Some((0..depth).fold(own, |frame, _| self.frame_record_field(frame, self.target.frame_record_offsets()[0])))
    }

    fn frame_record_field(&mut self, frame: Reg, offset: i64) -> Reg {
        let address = self.builder.offset(frame, offset);
        self.load_value(self.word, address, self.word_access())
    }

    /// An aligned access to a word.
    pub(super) fn word_access(&self) -> Access {
        Access::plain(self.word.bytes(), self.word.bytes().ilog2() as u8)
    }

    fn clear_cache(&mut self, start: Reg, end: Reg) {
        if !self.target.clear_cache(&mut self.builder, start, end) {
            self.call_library("__clear_cache", &[start, end], &[]);
        }
    }

    fn write_trampoline(&mut self, [start, function, chain]: [Reg; 3]) -> Option<()> {
        let trampoline = self.target.trampoline()?;
        let mut pieces = vec![(trampoline.function, function), (trampoline.chain, chain)];
        for &(offset, bits, bytes) in trampoline.code {
            pieces.push((offset, self.builder.add_constant(Ty::int(8 * bytes), bits.into())));
        }
        for (offset, value) in pieces {
            let address = self.builder.offset(start, offset);
            self.store_value(value, address, Access::plain(0, 0));
        }
        let &(last, _, bytes) = trampoline.code.last()?;
        let end = self.builder.offset(start, last + i64::from(bytes));
        self.clear_cache(start, end);
        Some(())
    }

    /// The intrinsics without a result.
    fn effect(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<()> {
        let args = &application.args;
        match intrinsic {
            VaStart => self.va_start(args[0]),
            VaCopy => {
                self.copy_object(args[0], args[1], self.target.va_list_bytes().into(), self.word_access().align_log2)
            }
            StackRestore => self.set_stack_pointer(args[0]),
            StackProtector => self.store_value(args[0], args[1], Access { is_volatile: true, ..self.word_access() }),
            MemsetPattern => self.repeat_pattern(application),
            EhUnwindInit => self.save_all_registers(),
            Trap | UbsanTrap | DebugTrap => {
                let trap = self.builder.emit(if intrinsic == DebugTrap { op::G_DEBUGTRAP } else { op::G_TRAP }, (), ());
                self.builder[trap].flags.set(Flags::NO_MERGE, self.ir.call_has(application.call, Attr::NoMerge));
            }
            ClearCache => self.clear_cache(args[0], args[1]),
            InitTrampoline => self.write_trampoline([args[0], args[1], args[2]])?,
            Prefetch => {
                let [write, locality, data] = [1, 2, 3].map(|index| self.builder.constant(args[index]));
                self.builder.emit(op::G_PREFETCH, (), (args[0], write?, locality?, data?));
            }
            _ => _ = self.vector(intrinsic, application)?,
        }
        Some(())
    }
}
