//! Globals that are not where code expects them.

use crate::{Const, GlobalId, GlobalKind, Linkage, Opcode, View};

impl View<'_> {
    /// The number that `id` stands for, if it is an alias of one that no other definition can replace.
    #[inline]
    pub fn absolute_address(self, id: GlobalId) -> Option<u64> {
        let global = &self.module[id];
        let GlobalKind::Alias(target) = global.kind else { return None };
        match self.constant(target)? {
            _ if matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce) || global.tls.is_some() => None,
            Const::Zero => Some(0),
            Const::Expr(cast) if cast.opcode == Opcode::IntToPtr => self.as_u64(cast.operands[0]),
            _ => None,
        }
    }

    /// Whether `id` may be a variable in one of x86-64's large sections, which hold those over `threshold`.
    #[inline]
    pub fn is_large(self, id: GlobalId, threshold: Option<u64>) -> bool {
        let global = &self.module[id];
        let (Some(threshold), None) = (threshold, global.tls) else { return false };
        let is_in = |stem: &[u8]| {
            global
                .section
                .as_deref()
                .and_then(|name| name.strip_prefix(stem))
                .is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
        };
        match &global.kind {
            GlobalKind::Variable(variable) => match variable.code_model.as_deref() {
                Some(model) => model == "large",
                None if global.section.is_some() => [&b".lbss"[..], b".ldata", b".lrodata"].into_iter().any(is_in),
                None => {
                    !self.is_sized(global.value_type) || !(1..=threshold).contains(&self.alloc_size(global.value_type))
                }
            },
            GlobalKind::Alias(_) => true,
            _ => false,
        }
    }
}
