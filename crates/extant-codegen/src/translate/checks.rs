//! Attributes and module flags that change behaviour or protection, and that extant does not implement.
//!
//! Ignoring one would give code that runs, but is not what was asked for.

use std::fmt::Display;

use extant_ir::{Attr, AttrSet, MdKind, Module, View};
use extant_mir::Origin;

use crate::{Target, Unsupported, hardening};

const FUNCTION_KEYWORDS: &[Attr] = &[
    Attr::FnRetThunkExtern,
    Attr::HybridPatchable,
    Attr::NoImplicitFloat,
    Attr::SafeStack,
    Attr::SanitizeMemTag,
    Attr::ShadowCallStack,
    Attr::SpeculativeLoadHardening,
];

const PARAMETER_KEYWORDS: &[Attr] =
    &[Attr::InAlloca, Attr::Nest, Attr::Preallocated, Attr::SwiftAsync, Attr::SwiftError, Attr::SwiftSelf];

/// How the names of string attributes and module flags start.
const NAME_PREFIXES: &[&str] = &[
    "Objective-C Image Info Section",
    "aarch64-jump-table-hardening",
    "aarch64_",
    "branch-protection-pauth-lr",
    "branch-target-enforcement",
    "cf-protection-",
    "cfguard",
    "cmse_nonsecure_",
    "fentry-call",
    "function-instrument",
    "function_return_thunk_extern",
    "guarded-control-stack",
    "hw-shadow-stack",
    "indirect_branch_cs_prefix",
    "instrument-function-",
    "interrupt",
    "kcfi",
    "no_callee_saved_registers",
    "no_caller_saved_registers",
    "override-stack-alignment",
    "patchable-function",
    "probe-stack",
    "ptrauth-",
    "sign-return-address",
    "split-stack",
    "stack-probe-size",
    "stack-protector-guard",
    "stackrealign",
    "trap-func-name",
    "use-soft-float",
    "xray-instruction-threshold",
    "zero-call-used-regs",
];

/// The values with which such an attribute asks for nothing.
const INERT_VALUES: &[&[u8]] = &[b"0", b"false", b"none", b"skip", b"xray-never"];

pub(super) fn unsupported(origin: Origin, what: impl Display) -> Unsupported {
    Unsupported::new(origin, format!("{what} is not supported"))
}

fn is_unimplemented(name: &[u8], value: &[u8]) -> bool {
    NAME_PREFIXES.iter().any(|prefix| name.first() == prefix.as_bytes().first() && name.starts_with(prefix.as_bytes()))
        && !hardening::implements(name, value)
}

/// Checks the flags of `module`.
pub fn check_module(module: &Module) -> Result<(), Unsupported> {
    /// The tiny and small models, which both accept the small model's code.
    const LAST_NEAR_CODE_MODEL: u64 = 1;
    // On RISC-V the medium model only asks for addresses that are relative to the code, as all of ours are.
    let last_code_model = LAST_NEAR_CODE_MODEL + if module.triple.starts_with("riscv") { 2 } else { 0 };
    for (name, value) in module.flags() {
        let number = module.view().md_u64(value);
        if (is_unimplemented(name, module.view().md_string(value).unwrap_or_default()) && number != Some(0))
            || (name == b"Code Model" && number > Some(last_code_model))
        {
            return Err(unsupported(Origin::NONE, format_args!("the module flag \"{}\"", name.escape_ascii())));
        }
    }
    Ok(())
}

pub(super) fn check_function(ir: View, target: &dyn Target) -> Result<(), Unsupported> {
    let (function, attributes) = (ir.function(), ir.function_attrs());
    let refuse = |what: &dyn Display| Err(unsupported(Origin::NONE, what));
    if let Some(what) =
        unimplemented_keyword(attributes, FUNCTION_KEYWORDS).or_else(|| unimplemented_string(attributes))
    {
        refuse(&what)
    } else if attributes.int(Attr::AlignStack) > Some(1 << target.stack_align_log2()) {
        refuse(&"realigning the stack with `alignstack`")
    } else if ir.body.mentions(MdKind::PcSections) {
        refuse(&"`!pcsections`")
    } else if !target.has_convention(function.call_conv) {
        refuse(&format_args!("the calling convention `{}`", function.call_conv))
    } else {
        Ok(())
    }
}

fn unimplemented_keyword(attributes: AttrSet, keywords: &[Attr]) -> Option<String> {
    keywords.iter().find(|&&attr| attributes.has(attr)).map(|attr| format!("the attribute `{attr}`"))
}

/// Describes the first string attribute of a function or a call that is not implemented.
pub(super) fn unimplemented_string(attributes: AttrSet) -> Option<String> {
    let (name, _) =
        attributes.strings().find(|&(name, value)| is_unimplemented(name, value) && !INERT_VALUES.contains(&value))?;
    Some(format!("the attribute \"{}\"", name.escape_ascii()))
}

/// Describes the first attribute of a parameter or a result that is not implemented.
#[inline]
pub(super) fn unimplemented_on_value(attributes: AttrSet) -> Option<String> {
    // `inreg` moves the address of a result on AArch64, and otherwise means nothing on these targets.
    let moves_result = attributes.has(Attr::InReg) && attributes.has(Attr::StructRet);
    unimplemented_keyword(attributes, if moves_result { &[Attr::InReg] } else { PARAMETER_KEYWORDS })
}
