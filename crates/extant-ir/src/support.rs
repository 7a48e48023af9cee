//! What becomes of each function attribute and module flag that LLVM 22's back ends act on.
//!
//! Each is honoured, harmless or refused, and a comment says why the harmless ones are. LLVM ignores a string that it
//! does not know, and front ends keep their own notes in such strings, so one that is not here is harmless too.

use self::Support::{Harmless, Honoured, Refused};
use crate::Attr;

/// The value of the module flag "Code Model" for `-mcmodel=medium`.
pub const MEDIUM_CODE_MODEL: u64 = 3;
/// What `-pg` calls under Arm's GNU EABI.
pub const GNU_MCOUNT: &[u8] = b"llvm.arm.gnu.eabi.mcount";

/// What becomes of something that the input asks for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Support {
    /// The code is as it asks.
    Honoured,
    /// Ignoring it changes neither behaviour nor protection.
    Harmless,
    /// It is an error.
    Refused,
}

fn honoured_if(condition: bool) -> Support {
    if condition { Honoured } else { Refused }
}

/// A keyword on a function.
#[rustfmt::skip]
pub fn of_keyword(attribute: Attr) -> Support {
    use Attr::*;
    match attribute {
        Cold | Hot | Memory | MinSize | Naked | NoBuiltin | NoCfCheck | NoMerge | NonLazyBind | NoReturn | NoUnwind
        | OptNone | OptSize | ReturnsTwice | Ssp | SspReq | SspStrong | StrictFp | UwTable => Honoured,
        AlignStack => Honoured,
        // Only x87 code uses a red zone, and that is refused in such a function.
        NoRedZone => Honoured,

        FnRetThunkExtern | HybridPatchable | NoImplicitFloat | SafeStack | SanitizeMemTag | ShadowCallStack
        | SpeculativeLoadHardening => Refused,

        // Promises and permissions, of which no use need be made.
        AllocKind | AllocSize | Builtin | MustProgress | NoCallback | NoCreateUndefOrPoison | NoFree | NoRecurse
        | NoSync | ReadNone | ReadOnly | Speculatable | VScaleRange | WillReturn | WriteOnly => Harmless,
        // For the optimiser, which has run or will not.
        AlwaysInline | CoroElideSafe | CoroOnlyDestroyWhenComplete | InlineHint | NoDuplicate | NoInline
        | NullPointerIsValid | OptDebug | OptForFuzzing | PresplitCoroutine => Harmless,
        // For instrumentation, which is in the IR by now.
        DisableSanitizerInstrumentation | NoProfile | NoSanitizeBounds | NoSanitizeCoverage | SanitizeAddress
        | SanitizeAllocToken | SanitizeHwAddress | SanitizeMemory | SanitizeNumericalStability | SanitizeRealtime
        | SanitizeRealtimeBlocking | SanitizeThread | SanitizeType | SkipProfile => Harmless,
        // They mean nothing on these processors.
        Convergent | JumpTable | NoDivergenceSource => Harmless,
        // They belong on values, and are checked there.
        Align | AllocAlign | AllocPtr | ByRef | ByVal | Captures | DeadOnReturn | DeadOnUnwind | Dereferenceable
        | DereferenceableOrNull | ElementType | ImmArg | InAlloca | Initializes | InReg | Nest | NoAlias | NoExt
        | NoFpClass | NonNull | NoUndef | Preallocated | Range | Returned | SignExt | StructRet | SwiftAsync
        | SwiftError | SwiftSelf | Writable | ZeroExt => Harmless,
    }
}

/// A string attribute on a function or a call.
#[rustfmt::skip]
pub fn of_string(name: &[u8], value: &[u8]) -> Support {
    let is_off = || matches!(value, b"0" | b"false" | b"none" | b"skip" | b"xray-never");
    match name {
        b"branch-target-enforcement" | b"disable-tail-calls" | b"dontcall-error" | b"dontcall-warn"
        | b"frame-pointer" | b"guarded-control-stack" | b"implicit-section-name" | b"no-builtins"
        | b"no-jump-tables" | b"stack-protector-buffer-size" | b"target-cpu" | b"target-features"
        | b"stackrealign" | b"warn-stack-size" => Honoured,
        _ if name.starts_with(b"no-builtin-") => Honoured,
        b"probe-stack" => honoured_if(!value.is_empty() && value.iter().all(|byte| byte.is_ascii_graphic() && !b"\"'\\".contains(byte))),
        b"fentry-call" => Honoured,
        b"instrument-function-entry-inlined" => honoured_if(value == GNU_MCOUNT || profiler_routine(value).is_some()),
        b"patchable-function-entry" | b"patchable-function-prefix" => honoured_if(number(value).is_some_and(|nops| nops <= u16::MAX.into())),
        b"patchable-function-entry-section" => honoured_if(!value.contains(&0)),
        b"zero-call-used-regs" => honoured_if(is_off() || value.starts_with(b"used") || value.starts_with(b"all")),
        b"sign-return-address" => honoured_if(matches!(value, b"" | b"all" | b"non-leaf" | b"none")),
        b"sign-return-address-key" => honoured_if(matches!(value, b"a_key" | b"b_key")),
        b"stack-probe-size" => honoured_if(is_off() || number(value).is_some_and(is_wide_probe_step)),

        // Liberties with floats, which are not taken.
        b"less-precise-fpmad" | b"no-infs-fp-math" | b"no-nans-fp-math" | b"no-signed-zeros-fp-math"
        | b"no-trapping-math" | b"reciprocal-estimates" => Harmless,
        // They describe the processor's mode, which the code neither sets nor relies on.
        b"denormal-fp-math" | b"denormal-fp-math-f32" => Harmless,
        // They only choose among instructions that do the same.
        b"indirect-tls-seg-refs" | b"min-legal-vector-width" | b"prefer-vector-width" | b"profile-sample-accurate"
        | b"tune-cpu" | b"use-sample-profile" | b"vector-function-abi-variant" => Harmless,
        // They forbid what is never done, or only allow leaving something out.
        b"no-realign-stack" | b"no-stack-arg-probe" => Harmless,
        // They only qualify an attribute that is refused.
        b"save-fp" | b"xray-ignore-loops" | b"xray-log-args"
        | b"xray-skip-entry" | b"xray-skip-exit" => Harmless,
        // They are for other systems and processors.
        b"guard_nocf" | b"loader-replaceable" | b"marked_for_windows_hot_patching" | b"mnop-mcount"
        | b"mrecord-mcount" | b"no-inline-line-tables" | b"safeseh" | b"thunk" => Harmless,

        b"aarch64-jump-table-hardening" | b"branch-protection-pauth-lr" | b"cmse_nonsecure_call"
        | b"cmse_nonsecure_entry" | b"function-instrument" | b"hw-shadow-stack" | b"instrument-function-entry"
        | b"instrument-function-exit" | b"instrument-function-exit-inlined" | b"interrupt"
        | b"no_callee_saved_registers" | b"no_caller_saved_registers" | b"patchable-function" | b"ptrauth-auth-traps"
        | b"ptrauth-calls" | b"ptrauth-indirect-gotos" | b"ptrauth-returns" | b"split-stack" | b"trap-func-name"
        | b"use-soft-float" => honoured_if(is_off()),
        b"xray-instruction-threshold" => Refused,
        // The streaming mode and the matrix state of SME.
        _ if name.starts_with(b"aarch64_") => Refused,

        _ => Harmless,
    }
}

/// A module flag, whose value is a `number` or a `text`.
#[rustfmt::skip]
pub fn of_flag(name: &[u8], number: Option<u64>, text: &[u8], triple: &str) -> Support {
    const SMALL_CODE_MODEL: u64 = 1;
    match name {
        b"branch-target-enforcement" | b"cf-protection-branch" | b"cf-protection-return" | b"Debug Info Version"
        | b"Dwarf Version" | b"DWARF64" | b"guarded-control-stack" | b"min_enum_size" | b"PIC Level" | b"PIE Level"
        | b"riscv-isa" | b"RtLibUseGOT" | b"sign-return-address" | b"sign-return-address-all"
        | b"sign-return-address-with-bkey" | b"target-abi" | b"wchar_size" => Honoured,
        // The tiny model accepts the small one's code. RISC-V's medium model only asks for addresses that are relative
        // to the code, as all of ours are.
        b"Code Model" if triple.starts_with("riscv") => honoured_if(number <= Some(MEDIUM_CODE_MODEL)),
        b"Code Model" if triple.starts_with("x86_64") && number == Some(MEDIUM_CODE_MODEL) => Honoured,
        b"Large Data Threshold" => Honoured,
        b"Code Model" => honoured_if(number <= Some(SMALL_CODE_MODEL)),
        b"probe-stack" => honoured_if(text == b"inline-asm"),
        b"stack-probe-size" => honoured_if(number.is_some_and(|bytes| bytes == 0 || is_wide_probe_step(bytes))),

        // Each function or symbol says the same for itself.
        b"direct-access-external-data" | b"frame-pointer" | b"SemanticInterposition" | b"uwtable" => Harmless,
        // They only help to make code smaller or faster.
        b"CG Profile" | b"CSProfileSummary" | b"ProfileSummary" | b"SkipRaxSetup" | b"SmallDataLimit" => Harmless,
        // The debug records are read either way.
        b"debug-info-assignment-tracking" => Harmless,
        // They only qualify a flag that is refused.
        b"cf-branch-label-scheme" | b"kcfi-arity" | b"kcfi-hash" | b"kcfi-offset" => Harmless,
        // They are for other systems and processors.
        b"CodeView" | b"CodeViewGHash" | b"ehcontguard" | b"import-call-optimization" | b"MaxTLSAlign"
        | b"ms-hotpatch" | b"ms-kernel" | b"NumRegisterParameters" | b"winx64-eh-unwindv2" => Harmless,

        b"aarch64-elf-pauthabi-platform" | b"aarch64-elf-pauthabi-version" | b"branch-protection-pauth-lr"
        | b"cfguard" | b"function_return_thunk_extern" | b"hw-shadow-stack" | b"indirect_branch_cs_prefix" | b"kcfi"
        | b"Objective-C Image Info Section" | b"override-stack-alignment" | b"ptrauth-elf-got"
        | b"ptrauth-sign-personality" => honoured_if(number == Some(0)),
        b"stack-protector-guard-offset" => honoured_if(triple.starts_with("x86_64")),
        b"stack-protector-guard" | b"stack-protector-guard-reg" | b"stack-protector-guard-symbol" => Refused,

        _ => Harmless,
    }
}

/// Whether probes that are a page apart, or closer, do for a step of `bytes`.
fn is_wide_probe_step(bytes: u64) -> bool {
    bytes >= 4096
}

/// The number that the value of a string attribute spells.
pub fn number(value: &[u8]) -> Option<u64> {
    str::from_utf8(value).ok()?.parse().ok()
}

/// The profiler's routine that `name` stands for, if it is called as a C function.
pub fn profiler_routine(name: &[u8]) -> Option<&'static str> {
    let name = name.strip_prefix(&[1]).unwrap_or(name);
    ["mcount", "_mcount", "__cyg_profile_func_enter_bare"].into_iter().find(|known| known.as_bytes() == name)
}
