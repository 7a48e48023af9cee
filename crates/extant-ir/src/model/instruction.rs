//! Instructions, apart from their operands.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use cranelift_entity::entity_impl;

use crate::{Align, CallSiteId, Type};

/// An instruction or a parameter, and the value that it makes. The numbers are dense within a body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

keywords! {
    /// What an instruction does. Operands are in the order of LLVM's text unless they are listed here.
    Opcode {
        /// takes `[]` or `[value]`.
        Ret = "ret",
        /// takes `[target]` or `[condition, if true, if false]`.
        Br = "br",
        /// takes `[value, default]`, then a constant and a target for each case.
        Switch = "switch",
        /// takes `[address, targets...]`.
        IndirectBr = "indirectbr",
        /// takes `[arguments..., bundle inputs..., normal, unwind, callee]`.
        Invoke = "invoke",
        /// takes `[arguments..., bundle inputs..., fall-through, indirect targets..., callee]`.
        CallBr = "callbr",
        Resume = "resume", Unreachable = "unreachable",

        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", FNeg = "fneg",

        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp",
        SiToFp = "sitofp", FpTrunc = "fptrunc", FpExt = "fpext", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr", BitCast = "bitcast", AddrSpaceCast = "addrspacecast",

        /// takes `[count]`, which is `i32 1` if the text has none.
        Alloca = "alloca",
        Load = "load",
        /// takes `[value, address]`.
        Store = "store",
        Fence = "fence",
        /// takes `[address, expected, new]`.
        CmpXchg = "cmpxchg",
        /// takes `[address, value]`.
        AtomicRmw = "atomicrmw",
        GetElementPtr = "getelementptr", ICmp = "icmp", FCmp = "fcmp",
        /// takes a value and a block for each incoming edge.
        Phi = "phi",
        Select = "select", Freeze = "freeze",
        /// takes `[arguments..., bundle inputs..., callee]`.
        Call = "call",
        VaArg = "va_arg", ExtractElement = "extractelement", InsertElement = "insertelement",
        /// takes `[left, right, constant mask]`.
        ShuffleVector = "shufflevector",
        /// takes `[aggregate, indices...]`; the indices are `i32` constants.
        ExtractValue = "extractvalue",
        /// takes `[aggregate, member, indices...]`; the indices are `i32` constants.
        InsertValue = "insertvalue",
        /// takes its clauses: an array is a `filter`, and anything else a `catch`.
        LandingPad = "landingpad",

        /// is a parameter of the function. Parameter `n` is `Inst` number `n`. It counts as defined in the entry
        /// block, but is not among that block's instructions.
        Param = "<parameter>",
    }
}

impl Opcode {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self <= Opcode::Unreachable
    }

    /// Whether it is an integer operation on two operands of the result's type.
    #[inline]
    pub fn is_int_binary(self) -> bool {
        (Opcode::Add..=Opcode::Xor).contains(&self)
    }

    /// Whether it is a floating-point operation on two operands of the result's type.
    #[inline]
    pub fn is_float_binary(self) -> bool {
        (Opcode::FAdd..=Opcode::FRem).contains(&self)
    }

    /// Whether it converts one operand.
    #[inline]
    pub fn is_cast(self) -> bool {
        (Opcode::Trunc..=Opcode::AddrSpaceCast).contains(&self)
    }

    /// Whether it is `call`, `invoke` or `callbr`.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    /// The flags that the instruction may carry.
    pub fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt | UiToFp => Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Phi | Select | Call => Flags::FAST,
            _ => Flags::NONE,
        }
    }
}

/// Poison flags and fast-math flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

macro_rules! flags {
    ($($name:ident = $bit:literal $text:literal,)*) => {
        impl Flags {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Flags = Flags(1 << $bit);)*

            /// Each flag with its keyword, in the order in which LLVM prints them.
            pub const KEYWORDS: &[(Flags, &str)] = &[$((Flags::$name, $text)),*];

            /// The flags that `word` sets.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Flags> {
                let flag = match word {
                    $(_ if word == $text.as_bytes() => Flags::$name,)*
                    b"fast" => Flags::FAST,
                    _ => return None,
                };
                Some(if flag == Flags::INBOUNDS { flag | Flags::NUSW } else { flag })
            }
        }
    };
}

flags! {
    INBOUNDS = 0 "inbounds", NUSW = 1 "nusw", NUW = 2 "nuw", NSW = 3 "nsw", EXACT = 4 "exact",
    DISJOINT = 5 "disjoint", NNEG = 6 "nneg", SAMESIGN = 7 "samesign",
    REASSOC = 8 "reassoc", NNAN = 9 "nnan", NINF = 10 "ninf", NSZ = 11 "nsz", ARCP = 12 "arcp",
    CONTRACT = 13 "contract", AFN = 14 "afn",
}

impl Flags {
    /// No flags.
    pub const NONE: Flags = Flags(0);
    /// All fast-math flags.
    pub const FAST: Flags = Flags(0x7f << 8);
    /// The flags that make a result poison when their promise is broken.
    pub const POISON: Flags = Flags(0xff | Flags::NNAN.0 | Flags::NINF.0);

    /// Whether all of `other` are set.
    #[inline]
    pub fn contains(self, other: Flags) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether any of `other` is set.
    #[inline]
    pub fn intersects(self, other: Flags) -> bool {
        self.0 & other.0 != 0
    }

    /// These flags less `other`.
    #[inline]
    pub fn without(self, other: Flags) -> Flags {
        Flags(self.0 & !other.0)
    }
}

impl BitOr for Flags {
    type Output = Flags;

    #[inline]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    #[inline]
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl BitAnd for Flags {
    type Output = Flags;

    #[inline]
    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

keywords! {
    /// The condition of `icmp`.
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Sgt = "sgt", Sge = "sge",
        Slt = "slt", Sle = "sle",
    }
}

keywords! {
    /// The condition of `fcmp`. As a number, its bits 0 to 3 stand for equal, greater, less and unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keywords! {
    /// How an atomic operation is ordered.
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    /// The operation of `atomicrmw`, in the order of its bitcode numbers.
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
        FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

keywords! {
    /// What a call says about being a tail call.
    TailKind { Tail = "tail", MustTail = "musttail", NoTail = "notail", }
}

/// A calling convention, by LLVM's number for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(pub u16);

macro_rules! conventions {
    ($($name:ident = $number:literal $text:literal,)*) => {
        impl CallConv {
            $(#[doc = concat!("`", $text, "`")] pub const $name: CallConv = CallConv($number);)*

            /// The convention that LLVM's text spells as `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<CallConv> {
                match word {
                    $(_ if word == $text.as_bytes() => Some(CallConv::$name),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for CallConv {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.0 {
                    $($number => f.write_str($text),)*
                    number => write!(f, "cc{number}"),
                }
            }
        }
    };
}

conventions! {
    C = 0 "ccc", FAST = 8 "fastcc", COLD = 9 "coldcc", GHC = 10 "ghccc", ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc", PRESERVE_ALL = 15 "preserve_allcc", SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc", TAIL = 18 "tailcc", CFGUARD_CHECK = 19 "cfguard_checkcc",
    SWIFT_TAIL = 20 "swifttailcc", PRESERVE_NONE = 21 "preserve_nonecc", X86_STDCALL = 64 "x86_stdcallcc",
    X86_FASTCALL = 65 "x86_fastcallcc", ARM_APCS = 66 "arm_apcscc", ARM_AAPCS = 67 "arm_aapcscc",
    ARM_AAPCS_VFP = 68 "arm_aapcs_vfpcc", X86_THISCALL = 70 "x86_thiscallcc", INTEL_OCL = 77 "intel_ocl_bicc",
    X86_64_SYSV = 78 "x86_64_sysvcc", WIN64 = 79 "win64cc", X86_VECTORCALL = 80 "x86_vectorcallcc",
    X86_INTERRUPT = 83 "x86_intrcc", X86_REGCALL = 92 "x86_regcallcc", AARCH64_VECTOR = 97 "aarch64_vector_pcs",
    AARCH64_SVE_VECTOR = 98 "aarch64_sve_vector_pcs", GRAAL = 107 "graalcc", RISCV_VECTOR = 110 "riscv_vector_cc",
    SME_PRESERVE_FROM_X0 = 102 "aarch64_sme_preservemost_from_x0",
    SME_PRESERVE_FROM_X1 = 111 "aarch64_sme_preservemost_from_x1",
    SME_PRESERVE_FROM_X2 = 103 "aarch64_sme_preservemost_from_x2", PTX_KERNEL = 71 "ptx_kernel",
    PTX_DEVICE = 72 "ptx_device", SPIR_FUNCTION = 75 "spir_func", SPIR_KERNEL = 76 "spir_kernel",
    AMDGPU_KERNEL = 91 "amdgpu_kernel",
}

/// How `load`, `store`, `fence`, `cmpxchg` or `atomicrmw` touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// Whether it is `volatile`.
    pub volatile: bool,
    /// Its ordering, if it is atomic; for `cmpxchg`, on success.
    pub ordering: Option<Ordering>,
    /// Whether it is `syncscope("singlethread")`.
    pub single_thread: bool,
}

/// What an instruction says besides its operands and flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Nothing.
    #[default]
    None,
    /// For `icmp`.
    ICmp(IntPredicate),
    /// For `fcmp`.
    FCmp(FloatPredicate),
    /// For `load`, `store` and `fence`.
    Access(Access),
    /// For `atomicrmw`.
    Rmw(Access, RmwOp),
    /// For `cmpxchg`.
    CmpXchg {
        /// The access when the comparison succeeds.
        access: Access,
        /// The ordering when it fails.
        failure: Ordering,
        /// Whether it may fail for no reason.
        weak: bool,
    },
    /// For `alloca`: the type of one element, and the alignment.
    Alloca(Type, Align),
    /// For `getelementptr`: the type that the first index steps over.
    Gep(Type),
    /// For `call`, `invoke` and `callbr`; [`crate::Body::call`] gives the whole.
    Call(CallSiteId),
    /// For a `landingpad` that is a `cleanup`.
    Cleanup,
    /// For a `ptrtoint` or an `inttoptr` that stands for a trip through memory, which keeps a pointer's provenance. The
    /// text has no word for this.
    Reinterpret,
}

/// An instruction without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstData {
    /// What it does.
    pub opcode: Opcode,
    /// Its poison and fast-math flags. `INBOUNDS` comes with `NUSW`.
    pub flags: Flags,
    /// The type of its result; `void` if there is none.
    pub ty: Type,
    /// What else its opcode needs.
    pub detail: Detail,
}

impl InstData {
    /// An instruction with no flags and no detail.
    #[inline]
    pub fn new(opcode: Opcode, ty: Type) -> InstData {
        InstData { opcode, flags: Flags::NONE, ty, detail: Detail::None }
    }

    /// How it touches memory, if it is a `load`, `store`, `fence`, `cmpxchg` or `atomicrmw`.
    #[inline]
    pub fn access(&self) -> Option<Access> {
        match self.detail {
            Detail::Access(access) | Detail::Rmw(access, _) | Detail::CmpXchg { access, .. } => Some(access),
            _ => None,
        }
    }
}
