//! A function, and its tables.

mod edits;
mod operands;
mod order;
mod registers;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

pub use self::order::Position;
use crate::{
    Block, BlockData, ClobberSet, Def, Exceptions, Frame, Inst, InstData, JumpTable, Leaf, Machine, Opcode, Operand,
    Reg, RegClass, Symbol, SymbolData, SymbolKind, Ty, Units,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegData {
    ty: Ty,
    def: Def,
    uses: u32,
    class: Option<RegClass>,
    /// The opcode of its producer, if it has one. Most patterns fail on this, and so never load the instruction.
    opcode: Opcode,
}

/// One function in MIR. [`Function::clear`] readies it for the next without freeing memory.
#[derive(Clone, Debug)]
pub struct Function {
    /// The machine that it is for.
    pub machine: &'static Machine,
    /// The blocks that are part of it, in the order of the code. The entry is first, and has no predecessor.
    pub layout: Vec<Block>,
    /// Its stack frame.
    pub frame: Frame,
    /// Constants that the code loads from memory, each aligned to its size.
    pub pool: Vec<Vec<u8>>,
    /// The tables of its indexed jumps.
    pub jump_tables: Vec<JumpTable>,
    /// What its landing pads catch.
    pub exceptions: Exceptions,
    /// The template of each statement of inline assembly; later also its final text.
    pub assembly: Vec<Vec<u8>>,
    /// Its index in the module, which keeps the labels of its assembly apart from others'.
    pub number: u32,
    /// Assembly text that defines the macros and the numbers that those may use.
    pub assembly_prelude: Option<Arc<str>>,
    blocks: PrimaryMap<Block, BlockData>,
    insts: PrimaryMap<Inst, InstData>,
    operands: Vec<Operand>,
    regs: PrimaryMap<Reg, RegData>,
    leaves: FxHashMap<(Ty, Leaf), Reg>,
    symbols: PrimaryMap<Symbol, SymbolData>,
    symbol_ids: FxHashMap<SymbolKind, Symbol>,
    pool_ids: FxHashMap<Vec<u8>, Symbol>,
    clobber_sets: Vec<Units>,
    dying: Vec<Inst>,
}

impl Function {
    /// A function with no blocks.
    pub fn new(machine: &'static Machine) -> Function {
        Function {
            machine,
            layout: Vec::new(),
            frame: Frame::default(),
            pool: Vec::new(),
            jump_tables: Vec::new(),
            exceptions: Exceptions::default(),
            assembly: Vec::new(),
            number: 0,
            assembly_prelude: None,
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            operands: Vec::new(),
            regs: PrimaryMap::new(),
            leaves: FxHashMap::default(),
            symbols: PrimaryMap::new(),
            symbol_ids: FxHashMap::default(),
            pool_ids: FxHashMap::default(),
            clobber_sets: Vec::new(),
            dying: Vec::new(),
        }
    }

    /// Removes everything.
    pub fn clear(&mut self) {
        /// Clearing a map costs its capacity, which one huge function must not leave to all later ones.
        const KEPT_CAPACITY: usize = 256;
        self.layout.clear();
        self.frame.clear();
        self.pool.clear();
        self.jump_tables.clear();
        self.exceptions = Exceptions::default();
        self.assembly.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.regs.clear();
        self.leaves.clear();
        self.leaves.shrink_to(KEPT_CAPACITY);
        self.symbols.clear();
        self.symbol_ids.clear();
        self.symbol_ids.shrink_to(KEPT_CAPACITY);
        self.pool_ids.clear();
        self.clobber_sets.clear();
    }

    /// Makes room for all the passes' work on about `count` instructions, which spares a huge function much copying.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(3 * count);
        self.operands.reserve(10 * count);
        self.regs.reserve(3 * count);
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData { frequency: 1.0, ..BlockData::default() });
        self.layout.push(block);
        block
    }

    /// The units that its prologue must save if it writes them.
    pub fn callee_saved(&self) -> Units {
        self.machine.callee_saved & !self.frame.convention.unpreserved
    }

    /// The size of a table indexed by block.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The size of a table indexed by instruction.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The size of a table indexed by register.
    pub fn reg_count(&self) -> usize {
        self.regs.len()
    }

    /// The symbol for `data.kind`.
    pub fn symbol(&mut self, data: SymbolData) -> Symbol {
        *self.symbol_ids.entry(data.kind).or_insert_with(|| self.symbols.push(data))
    }

    /// Every symbol that was asked for.
    pub fn symbols(&self) -> impl Iterator<Item = (Symbol, &SymbolData)> {
        self.symbols.iter()
    }

    /// The symbol of a constant in memory, whose size is a power of two.
    pub fn pool_constant(&mut self, bytes: &[u8]) -> Symbol {
        if let Some(&symbol) = self.pool_ids.get(bytes) {
            return symbol;
        }
        let local = SymbolData::local(SymbolKind::Pool(self.pool.len() as u32));
        let symbol =
            self.symbol(SymbolData { align_log2: bytes.len().ilog2() as u8, size: bytes.len() as u64, ..local });
        self.pool.push(bytes.to_vec());
        self.pool_ids.insert(bytes.to_vec(), symbol);
        symbol
    }

    /// The operand that says that `units` are overwritten.
    pub fn clobbers(&mut self, units: Units) -> Operand {
        let index = self.clobber_sets.iter().position(|&set| set == units).unwrap_or_else(|| {
            self.clobber_sets.push(units);
            self.clobber_sets.len() - 1
        });
        Operand::Clobbers(ClobberSet(index as u32))
    }

    /// The units of `set`.
    #[inline]
    pub fn clobbered(&self, set: ClobberSet) -> Units {
        self.clobber_sets[set.0 as usize]
    }
}

macro_rules! index_by {
    ($($table:ident: $index:ty => $data:ty),*) => {$(
        impl Index<$index> for Function {
            type Output = $data;

            #[inline]
            fn index(&self, index: $index) -> &$data {
                &self.$table[index]
            }
        }

        impl IndexMut<$index> for Function {
            #[inline]
            fn index_mut(&mut self, index: $index) -> &mut $data {
                &mut self.$table[index]
            }
        }
    )*};
}

index_by!(insts: Inst => InstData, blocks: Block => BlockData, symbols: Symbol => SymbolData);
