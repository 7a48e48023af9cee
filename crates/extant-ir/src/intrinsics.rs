//! The functions whose names start with `llvm.`.

keywords! {
    /// An intrinsic, by its name without `llvm.` and without the suffixes for overloaded types.
    ///
    /// Calls have the operands that LLVM 22 gives them: the readers upgrade older forms.
    Intrinsic {
        Abs = "abs", SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", SCmp = "scmp", UCmp = "ucmp",
        BitReverse = "bitreverse", BSwap = "bswap", Ctpop = "ctpop", Ctlz = "ctlz", Cttz = "cttz", Fshl = "fshl",
        Fshr = "fshr", Clmul = "clmul", SAddWithOverflow = "sadd.with.overflow",
        UAddWithOverflow = "uadd.with.overflow", SSubWithOverflow = "ssub.with.overflow",
        USubWithOverflow = "usub.with.overflow", SMulWithOverflow = "smul.with.overflow",
        UMulWithOverflow = "umul.with.overflow", SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat",
        USubSat = "usub.sat", SShlSat = "sshl.sat", UShlSat = "ushl.sat", SMulFix = "smul.fix", UMulFix = "umul.fix",
        SMulFixSat = "smul.fix.sat", UMulFixSat = "umul.fix.sat", SDivFix = "sdiv.fix", UDivFix = "udiv.fix",
        SDivFixSat = "sdiv.fix.sat", UDivFixSat = "udiv.fix.sat", Sqrt = "sqrt", Powi = "powi", Pow = "pow",
        Sin = "sin", Cos = "cos", Tan = "tan", Asin = "asin", Acos = "acos", Atan = "atan", Atan2 = "atan2",
        Sinh = "sinh", Cosh = "cosh", Tanh = "tanh", SinCos = "sincos", SinCosPi = "sincospi", Modf = "modf",
        Exp = "exp", Exp2 = "exp2", Exp10 = "exp10", Ldexp = "ldexp", Frexp = "frexp", Log = "log", Log2 = "log2",
        Log10 = "log10", Fma = "fma", FMulAdd = "fmuladd", FAbs = "fabs", CopySign = "copysign", MinNum = "minnum",
        MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum", MinimumNum = "minimumnum",
        MaximumNum = "maximumnum", Floor = "floor", Ceil = "ceil", Trunc = "trunc", Rint = "rint",
        NearbyInt = "nearbyint", Round = "round", RoundEven = "roundeven", Lround = "lround", Llround = "llround",
        Lrint = "lrint", Llrint = "llrint", Canonicalize = "canonicalize", IsFpClass = "is.fpclass",
        FpToSiSat = "fptosi.sat", FpToUiSat = "fptoui.sat", FpTruncRound = "fptrunc.round",
        ConvertToFp16 = "convert.to.fp16", ConvertFromFp16 = "convert.from.fp16", ArithmeticFence = "arithmetic.fence",
        ReduceAdd = "vector.reduce.add", ReduceMul = "vector.reduce.mul", ReduceAnd = "vector.reduce.and",
        ReduceOr = "vector.reduce.or", ReduceXor = "vector.reduce.xor", ReduceSMax = "vector.reduce.smax",
        ReduceSMin = "vector.reduce.smin", ReduceUMax = "vector.reduce.umax", ReduceUMin = "vector.reduce.umin",
        ReduceFAdd = "vector.reduce.fadd", ReduceFMul = "vector.reduce.fmul", ReduceFMax = "vector.reduce.fmax",
        ReduceFMin = "vector.reduce.fmin", ReduceFMaximum = "vector.reduce.fmaximum",
        ReduceFMinimum = "vector.reduce.fminimum", VectorInsert = "vector.insert", VectorExtract = "vector.extract",
        VectorReverse = "vector.reverse", VectorInterleave2 = "vector.interleave2",
        VectorDeinterleave2 = "vector.deinterleave2", VectorPartialReduceAdd = "vector.partial.reduce.add",
        StepVector = "stepvector", GetActiveLaneMask = "get.active.lane.mask", CttzElts = "experimental.cttz.elts",
        VectorCompress = "experimental.vector.compress",
        VectorExtractLastActive = "experimental.vector.extract.last.active", PtrMask = "ptrmask", Expect = "expect",
        ExpectWithProbability = "expect.with.probability", IsConstant = "is.constant", ObjectSize = "objectsize",
        SsaCopy = "ssa.copy", ThreadLocalAddress = "threadlocal.address", ThreadPointer = "thread.pointer",
        StripInvariantGroup = "strip.invariant.group", LaunderInvariantGroup = "launder.invariant.group",
        ReturnAddress = "returnaddress", AddressOfReturnAddress = "addressofreturnaddress",
        FrameAddress = "frameaddress", SpOnEntry = "sponentry", EhTypeIdFor = "eh.typeid.for",
        LoadRelative = "load.relative", MaskedLoad = "masked.load", MaskedGather = "masked.gather",
        MaskedExpandLoad = "masked.expandload", DoNothing = "donothing",

        MaskedStore = "masked.store", MaskedScatter = "masked.scatter", MaskedCompressStore = "masked.compressstore",
        Memcpy = "memcpy", MemcpyInline = "memcpy.inline", Memmove = "memmove", Memset = "memset",
        MemsetInline = "memset.inline", MemsetPattern = "experimental.memset.pattern", VaStart = "va_start",
        VaEnd = "va_end", VaCopy = "va_copy", StackSave = "stacksave", StackRestore = "stackrestore",
        GetDynamicAreaOffset = "get.dynamic.area.offset", StackGuard = "stackguard", StackProtector = "stackprotector",
        Prefetch = "prefetch", ClearCache = "clear_cache", ReadCycleCounter = "readcyclecounter",
        ReadSteadyCounter = "readsteadycounter", ReadRegister = "read_register",
        ReadVolatileRegister = "read_volatile_register", WriteRegister = "write_register", GetRounding = "get.rounding",
        SetRounding = "set.rounding", Trap = "trap", DebugTrap = "debugtrap", UbsanTrap = "ubsantrap",
        LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end", InvariantStart = "invariant.start",
        InvariantEnd = "invariant.end", Assume = "assume", SideEffect = "sideeffect", FakeUse = "fake.use",
        NoAliasScopeDecl = "experimental.noalias.scope.decl", PseudoProbe = "pseudoprobe",
        VarAnnotation = "var.annotation", PtrAnnotation = "ptr.annotation", Annotation = "annotation",
        CodeviewAnnotation = "codeview.annotation", AllowRuntimeCheck = "allow.runtime.check",
        AllowUbsanCheck = "allow.ubsan.check", EhDwarfCfa = "eh.dwarf.cfa", EhUnwindInit = "eh.unwind.init",
        EhReturn = "eh.return", EhSjljSetjmp = "eh.sjlj.setjmp", EhSjljLongjmp = "eh.sjlj.longjmp",
        InitTrampoline = "init.trampoline", AdjustTrampoline = "adjust.trampoline", TypeTest = "type.test",
        PublicTypeTest = "public.type.test", DbgValue = "dbg.value", DbgDeclare = "dbg.declare",
        DbgAssign = "dbg.assign", DbgLabel = "dbg.label",

        /// stands for all floating-point operations that respect the environment. The name says which.
        Constrained = "experimental.constrained",
        /// belongs to one target. The name says what it is.
        Target = "<target>",
        /// is not known to extant.
        Unknown = "<unknown>",
    }
}

const TARGET_PREFIXES: [&str; 4] = ["aarch64.", "arm.", "riscv.", "x86."];

/// Target-neutral intrinsics, each with the names of those that it has replaced.
const REPLACED: &[(Intrinsic, &str)] = &[
    (Intrinsic::BitReverse, "aarch64.rbit aarch64.neon.rbit arm.rbit"),
    (Intrinsic::Ctlz, "arm.neon.vclz"),
    (Intrinsic::Ctpop, "arm.neon.vcnt"),
    (Intrinsic::RoundEven, "aarch64.neon.frintn arm.neon.vrintn"),
    (Intrinsic::Round, "arm.neon.vrinta"),
    (Intrinsic::Floor, "arm.neon.vrintm"),
    (Intrinsic::Ceil, "arm.neon.vrintp"),
    (Intrinsic::Rint, "arm.neon.vrintx"),
    (Intrinsic::Trunc, "arm.neon.vrintz"),
    (Intrinsic::Sqrt, "x86.sse.sqrt.ps x86.sse2.sqrt.pd"),
    (Intrinsic::SAddSat, "arm.neon.vqadds x86.sse2.padds"),
    (Intrinsic::UAddSat, "arm.neon.vqaddu x86.sse2.paddus"),
    (Intrinsic::SSubSat, "arm.neon.vqsubs x86.sse2.psubs"),
    (Intrinsic::USubSat, "arm.neon.vqsubu x86.sse2.psubus"),
    (Intrinsic::SMax, "x86.sse2.pmaxs x86.sse41.pmaxsb x86.sse41.pmaxsd"),
    (Intrinsic::SMin, "x86.sse2.pmins x86.sse41.pminsb x86.sse41.pminsd"),
    (Intrinsic::UMax, "x86.sse2.pmaxu x86.sse41.pmaxuw x86.sse41.pmaxud"),
    (Intrinsic::UMin, "x86.sse2.pminu x86.sse41.pminuw x86.sse41.pminud"),
    (Intrinsic::ThreadPointer, "aarch64.thread.pointer arm.thread.pointer"),
];

impl Intrinsic {
    /// What the function called `name` is; none unless the name starts with `llvm.`.
    pub fn from_name(name: &[u8]) -> Option<Intrinsic> {
        let name = String::from_utf8_lossy(name.strip_prefix(b"llvm.")?);
        if TARGET_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            return Some(Intrinsic::from_old_target_name(&name).unwrap_or(Intrinsic::Target));
        }
        let mut stem = &*name;
        loop {
            if let Some(found) = Intrinsic::from_keyword(stem).or_else(|| Intrinsic::from_old_name(stem)) {
                let only_types_follow = name[stem.len()..].split('.').nth(1).is_none_or(is_type_suffix);
                let is_known = only_types_follow || matches!(found, Intrinsic::Constrained | Intrinsic::EhReturn);
                return Some(if is_known && found < Intrinsic::Target { found } else { Intrinsic::Unknown });
            }
            let Some((shorter, _)) = stem.rsplit_once('.') else { return Some(Intrinsic::Unknown) };
            stem = shorter;
        }
    }

    fn from_old_name(stem: &str) -> Option<Intrinsic> {
        match stem {
            "flt.rounds" => Some(Intrinsic::GetRounding),
            "invariant.group.barrier" => Some(Intrinsic::LaunderInvariantGroup),
            "experimental.vector.reduce.v2.fadd" => Some(Intrinsic::ReduceFAdd),
            "experimental.vector.reduce.v2.fmul" => Some(Intrinsic::ReduceFMul),
            _ => Intrinsic::from_keyword(stem.strip_prefix("experimental.")?)
                .filter(|found| (Intrinsic::ReduceAdd..=Intrinsic::StepVector).contains(found)),
        }
    }

    /// The target-neutral intrinsic that has replaced one of a target's.
    fn from_old_target_name(name: &str) -> Option<Intrinsic> {
        let is_named = |old: &str| match name.strip_prefix(old).map(|rest| rest.split_once('.').ok_or(rest)) {
            Some(Ok(("", suffix))) => is_type_suffix(suffix) || matches!(suffix, "b" | "w" | "d" | "ps" | "pd"),
            Some(Err("")) => true,
            _ => false,
        };
        REPLACED.iter().find(|(_, names)| names.split(' ').any(is_named)).map(|&(new, _)| new)
    }

    /// Whether a call does nothing but make its result, so that an unused one can go.
    pub fn is_pure(self) -> bool {
        self <= Intrinsic::DoNothing
    }
}

/// Whether `part` of a name could be how a type starts, as `i32`, `v4f32` and `p0` do.
fn is_type_suffix(part: &str) -> bool {
    let number = ["i", "f", "bf", "p", "v", "nxv", "a"].iter().filter_map(|prefix| part.strip_prefix(prefix));
    number.into_iter().any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        || ["s_", "sl_"].iter().any(|prefix| part.starts_with(prefix))
}
