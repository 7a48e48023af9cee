//! Refuses what changes behaviour or protection and is not implemented, as [`support`] lists it.
//!
//! Ignoring it would give code that runs, but is not what was asked for.

use std::fmt::Display;

use extant_ir::support::{self, Support};
use extant_ir::{Attr, AttrSet, MdKind, Module, View};
use extant_mir::{Origin, Unsupported};

use super::Translation;

const PARAMETER_KEYWORDS: &[Attr] = &[Attr::InAlloca, Attr::Preallocated, Attr::SwiftAsync, Attr::SwiftError];

pub(super) fn unsupported(origin: Origin, what: impl Display) -> Unsupported {
    Unsupported::new(origin, format!("{what} is not supported"))
}

/// Checks the flags of `module`.
pub fn check_module(module: &Module) -> Result<(), Unsupported> {
    let view = module.view();
    for (name, value) in module.flags() {
        let (number, text) = (view.md_u64(value), view.md_string(value).unwrap_or_default());
        if support::of_flag(name, number, text, &module.triple) == Support::Refused {
            return Err(unsupported(Origin::NONE, format_args!("the module flag \"{}\"", name.escape_ascii())));
        }
    }
    Ok(())
}

pub(super) fn check_function(ir: View, target: &dyn Translation) -> Result<(), Unsupported> {
    let (function, attributes) = (ir.function(), ir.function_attrs());
    let refuse = |what: &dyn Display| Err(unsupported(Origin::NONE, what));
    if let Some(keyword) = attributes.keywords().find(|&keyword| support::of_keyword(keyword) == Support::Refused) {
        refuse(&format_args!("the attribute `{keyword}`"))
    } else if let Some(what) = unimplemented_string(attributes) {
        refuse(&what)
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
    let (name, _) = attributes.strings().find(|&(name, value)| support::of_string(name, value) == Support::Refused)?;
    Some(format!("the attribute \"{}\"", name.escape_ascii()))
}

/// Describes the first attribute of a parameter or a result that is not implemented.
#[inline]
pub(super) fn unimplemented_on_value(attributes: AttrSet) -> Option<String> {
    // `inreg` moves the address of a result on AArch64, and otherwise means nothing on these targets.
    let moves_result = attributes.has(Attr::InReg) && attributes.has(Attr::StructRet);
    unimplemented_keyword(attributes, if moves_result { &[Attr::InReg] } else { PARAMETER_KEYWORDS })
}
