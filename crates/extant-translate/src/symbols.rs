//! The addresses of globals and of blocks.

use extant_ir::{self as ir, Global, GlobalId, Label, Linkage};
use extant_mir::{Leaf, Operand, Reg, Symbol, SymbolData, SymbolKind, TlsModel, op};

use super::Lowering;

impl Lowering<'_> {
    /// The symbol of a global.
    pub(super) fn symbol(&mut self, id: GlobalId) -> Symbol {
        let global = &self.ir.module[id];
        let is_object = global.as_variable().is_some() && self.ir.is_sized(global.value_type);
        let data = SymbolData {
            kind: SymbolKind::Global(id.as_u32()),
            // An undefined weak symbol is zero, which may be out of the code's reach.
            is_direct: global.dso_local
                && global.linkage != Linkage::ExternWeak
                && !self.ir.is_large(id, self.settings.large_data_threshold),
            tls: global.tls.map(|stated| self.tls_model(global, stated)),
            align_log2: if is_object { global.align.unwrap_or(self.ir.abi_align(global.value_type)).log2() } else { 0 },
            size: if is_object { self.ir.alloc_size(global.value_type) } else { 0 },
        };
        self.builder.symbol(data)
    }

    /// The fastest model that is right for the kind of object being made, or the stated one if that is faster.
    fn tls_model(&self, global: &Global, stated: ir::TlsModel) -> TlsModel {
        let is_pie = self.ir.module.int_flag("PIE Level").is_some_and(|level| level > 0);
        let implied = match (self.settings.position_independent && !is_pie, global.dso_local) {
            (true, false) => TlsModel::GeneralDynamic,
            (true, true) => TlsModel::LocalDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        implied.max(match stated {
            ir::TlsModel::GeneralDynamic => TlsModel::GeneralDynamic,
            ir::TlsModel::LocalDynamic => TlsModel::LocalDynamic,
            ir::TlsModel::InitialExec => TlsModel::InitialExec,
            ir::TlsModel::LocalExec => TlsModel::LocalExec,
        })
    }

    /// The address of a global; for a thread-local one, that of this thread's copy.
    pub(super) fn global_address(&mut self, id: GlobalId) -> Reg {
        if let Some(address) = self.ir.absolute_address(id) {
            return self.word_constant(address as i64);
        }
        let symbol = self.symbol(id);
        match self.builder[symbol].tls {
            Some(_) => self.builder.value(op::G_TLS_ADDRESS, self.word, Operand::Symbol(symbol, 0)),
            None => self.builder.add_leaf(self.word, Leaf::Symbol(symbol, 0)),
        }
    }

    /// The value of `blockaddress`.
    pub(super) fn block_address(&mut self, function: GlobalId, label: Label) -> Reg {
        let kind = SymbolKind::BlockAddress { function: function.as_u32(), block: label.0 };
        let symbol = self.builder.symbol(SymbolData::local(kind));
        self.builder.add_leaf(self.word, Leaf::Symbol(symbol, 0))
    }
}
