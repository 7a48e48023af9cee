//! The signatures of the target-neutral intrinsics.

use crate::{FunctionType, Intrinsic, Type, TypeKind, View};

/// What one parameter or result must be. `T` is the type that the intrinsic is overloaded on.
#[derive(Clone, Copy)]
enum Part {
    Is(Type),
    /// `T`, which must be an integer or a vector of them.
    Ints,
    /// `T`, which must be a float or a vector of them.
    Floats,
    /// `T`, which must be a vector.
    Vector,
    /// `T`.
    Same,
    /// The lane of `T`.
    Lane,
    /// As many lanes as `T`, each passing the test.
    Lanes(fn(Type) -> bool),
    /// A vector of `T`'s lanes, of any length.
    Slice,
    /// A vector of `T`'s lanes that is twice as long.
    Doubled,
    /// Any type that passes the test.
    Any(fn(Type) -> bool),
    /// Any vector whose lanes pass the test.
    AnyVector(fn(Type) -> bool),
    /// A structure of two fields.
    Pair(&'static Part, &'static Part),
    /// A constant number of this type.
    Immediate(Type),
}

use Part::*;

const VOID: Part = Is(Type::VOID);
const I1: Part = Is(Type::I1);
const I32: Part = Is(Type::I32);
const I64: Part = Is(Type::I64);
const METADATA: Part = Is(Type::METADATA);
const INT: Part = Any(Type::is_int);
const PTR: Part = Any(Type::is_pointer);
const MASK: Part = Lanes(|lane| lane == Type::I1);
const INTS: Part = Lanes(Type::is_int);
const FLAG: Part = Immediate(Type::I1);
const NUMBER: Part = Immediate(Type::I32);

/// The result, then the parameters. None where any signature is accepted.
fn signature(intrinsic: Intrinsic) -> Option<&'static [Part]> {
    use Intrinsic::*;
    Some(match intrinsic {
        BitReverse | BSwap | Ctpop => &[Same, Ints],
        Abs | Ctlz | Cttz => &[Same, Ints, FLAG],
        SMax | SMin | UMax | UMin | Clmul | Expect => &[Same, Ints, Same],
        SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => &[Same, Ints, Same],
        SCmp | UCmp => &[Lanes(|lane| lane.int_bits() > Some(1)), Ints, Same],
        Fshl | Fshr => &[Same, Ints, Same, Same],
        SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
        | UMulWithOverflow => &[Pair(&Same, &MASK), Ints, Same],
        SMulFix | UMulFix | SMulFixSat | UMulFixSat | SDivFix | UDivFix | SDivFixSat | UDivFixSat => {
            &[Same, Ints, Same, NUMBER]
        }
        ExpectWithProbability => &[Same, Ints, Same, Immediate(Type::DOUBLE)],

        Sqrt | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10
        | FAbs | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven | Canonicalize | ArithmeticFence => {
            &[Same, Floats]
        }
        Pow | Atan2 | CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => &[Same, Floats, Same],
        Fma | FMulAdd => &[Same, Floats, Same, Same],
        Powi => &[Same, Floats, INT],
        Ldexp => &[Same, Floats, INTS],
        Frexp => &[Pair(&Same, &INTS), Floats],
        SinCos | SinCosPi | Modf => &[Pair(&Same, &Same), Floats],
        Lround | Llround | Lrint | Llrint | FpToSiSat | FpToUiSat => &[INTS, Floats],
        IsFpClass => &[MASK, Floats, NUMBER],
        FpTruncRound => &[Lanes(Type::is_float), Floats, METADATA],
        ConvertToFp16 => &[Is(Type::I16), Any(Type::is_float)],
        ConvertFromFp16 => &[Any(Type::is_float), Is(Type::I16)],

        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
        | ReduceUMin => &[Lane, Ints],
        ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum => &[Lane, Floats],
        ReduceFAdd | ReduceFMul => &[Lane, Lane, Floats],
        VectorInsert => &[Same, Vector, Slice, Immediate(Type::I64)],
        VectorExtract => &[Slice, Vector, Immediate(Type::I64)],
        VectorReverse => &[Same, Vector],
        VectorInterleave2 => &[Doubled, Vector, Same],
        VectorDeinterleave2 => &[Pair(&Vector, &Same), Doubled],
        VectorPartialReduceAdd => &[Same, Ints, Slice],
        VectorCompress => &[Same, Vector, MASK, Same],
        VectorExtractLastActive => &[Lane, Vector, MASK, Lane],
        StepVector => &[AnyVector(Type::is_int)],
        GetActiveLaneMask => &[AnyVector(|lane| lane == Type::I1), Ints, Lane],
        CttzElts => &[INT, AnyVector(Type::is_int), FLAG],
        MaskedLoad | MaskedExpandLoad => &[Vector, PTR, MASK, Same],
        MaskedGather => &[Vector, Lanes(Type::is_pointer), MASK, Same],
        MaskedStore | MaskedCompressStore => &[VOID, Vector, PTR, MASK],
        MaskedScatter => &[VOID, Vector, Lanes(Type::is_pointer), MASK],

        Memcpy | MemcpyInline | Memmove => &[VOID, PTR, PTR, INT, FLAG],
        Memset | MemsetInline => &[VOID, PTR, Is(Type::I8), INT, FLAG],
        MemsetPattern => &[VOID, PTR, Same, INT, FLAG],
        PtrMask => &[Same, Same, INTS],
        IsConstant => &[I1, Same],
        SsaCopy => &[Same, Same],
        ObjectSize => &[INT, PTR, FLAG, FLAG, FLAG],
        ThreadLocalAddress | StripInvariantGroup | LaunderInvariantGroup | AdjustTrampoline => &[PTR, PTR],
        ThreadPointer | AddressOfReturnAddress | SpOnEntry | StackSave | StackGuard => &[PTR],
        ReturnAddress | FrameAddress => &[PTR, NUMBER],
        EhDwarfCfa => &[PTR, I32],
        LoadRelative => &[PTR, PTR, INT],
        EhTypeIdFor | EhSjljSetjmp => &[I32, PTR],
        EhReturn => &[VOID, INT, PTR],
        DoNothing | Trap | DebugTrap | SideEffect | EhUnwindInit => &[VOID],
        UbsanTrap => &[VOID, Immediate(Type::I8)],
        VaStart | VaEnd | StackRestore | LifetimeStart | LifetimeEnd | EhSjljLongjmp => &[VOID, PTR],
        VaCopy | StackProtector | ClearCache => &[VOID, PTR, PTR],
        InitTrampoline => &[VOID, PTR, PTR, PTR],
        GetDynamicAreaOffset => &[INT],
        Prefetch => &[VOID, PTR, NUMBER, NUMBER, NUMBER],
        ReadCycleCounter | ReadSteadyCounter => &[I64],
        ReadRegister | ReadVolatileRegister => &[INT, METADATA],
        WriteRegister => &[VOID, METADATA, INT],
        GetRounding => &[I32],
        SetRounding => &[VOID, I32],
        InvariantStart => &[PTR, I64, PTR],
        InvariantEnd => &[VOID, PTR, I64, PTR],
        Assume => &[VOID, I1],
        NoAliasScopeDecl | CodeviewAnnotation => &[VOID, METADATA],
        PseudoProbe => &[VOID, I64, I64, I32, I64],
        VarAnnotation => &[VOID, PTR, PTR, PTR, I32, PTR],
        PtrAnnotation => &[Same, Same, PTR, PTR, I32, PTR],
        Annotation => &[Same, Ints, PTR, PTR, I32],
        AllowRuntimeCheck => &[I1, METADATA],
        AllowUbsanCheck => &[I1, Immediate(Type::I8)],
        TypeTest | PublicTypeTest => &[I1, PTR, METADATA],
        FakeUse | DbgValue | DbgDeclare | DbgAssign | DbgLabel | Constrained | Target | Unknown => return None,
    })
}

/// Whether argument `index` must be a constant.
pub fn is_immediate(intrinsic: Intrinsic, index: usize) -> bool {
    signature(intrinsic).is_some_and(|parts| matches!(parts.get(index + 1), Some(Immediate(_))))
}

/// Whether `intrinsic` may have the type `function`.
pub fn fits(ir: View, intrinsic: Intrinsic, function: FunctionType) -> bool {
    let Some(parts) = signature(intrinsic) else {
        return intrinsic != Intrinsic::FakeUse || function.result == Type::VOID;
    };
    let typed_parts =
        || parts.iter().copied().zip([function.result].into_iter().chain(function.params.iter().copied()));
    let overloaded = typed_parts().find_map(|(part, ty)| match part {
        Ints | Floats | Vector | Same => Some(ty),
        Pair(..) => ir.member_type(ty, 0),
        _ => None,
    });
    let overloaded = overloaded.unwrap_or(Type::I1);
    let lane = ir.scalar_type(overloaded);
    let special_case_holds = match intrinsic {
        Intrinsic::BSwap => ir.bit_size(lane).is_multiple_of(16),
        Intrinsic::PtrMask => lane.is_pointer(),
        _ if (Intrinsic::ReduceAdd..=Intrinsic::ReduceFMinimum).contains(&intrinsic) => lane != overloaded,
        _ => ir.is_sized(overloaded),
    };
    let has_arity = !function.variadic && parts.len() == function.params.len() + 1;
    has_arity && special_case_holds && typed_parts().all(|(part, ty)| part.admits(ir, ty, overloaded))
}

impl Part {
    fn admits(self, ir: View, ty: Type, overloaded: Type) -> bool {
        let (lane, lanes) = (ir.scalar_type(ty), ir.lanes(ty));
        match self {
            Is(only) | Immediate(only) => ty == only,
            Ints => ty == overloaded && lane.is_int(),
            Floats => ty == overloaded && lane.is_float(),
            Vector => ty == overloaded && lanes.is_some(),
            Same => ty == overloaded,
            Lane => ty == ir.scalar_type(overloaded),
            Lanes(test) => test(lane) && lanes == ir.lanes(overloaded),
            Slice => lanes.is_some() && lane == ir.scalar_type(overloaded),
            Doubled => lane == ir.scalar_type(overloaded) && lanes == ir.lanes(overloaded).map(|count| 2 * count),
            Any(test) => test(ty),
            AnyVector(test) => lanes.is_some() && test(lane),
            Pair(first, second) => matches!(ir.kind(ty), TypeKind::Struct(pair)
                if matches!(*pair.fields, [a, b] if first.admits(ir, a, overloaded) && second.admits(ir, b, overloaded))),
        }
    }
}
