//! A function: its tables, and the edits that keep definitions and use counts true.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::{
    Access, Block, BlockData, ClobberSet, Constraint, Def, Exceptions, Flags, Frame, Inst, InstData, JumpTable, Leaf,
    Machine, Opcode, Operand, Origin, Position, Properties, Reg, RegClass, Shape, Symbol, SymbolData, SymbolKind, Ty,
    Units, op,
};

#[derive(Clone, Copy, Debug)]
struct RegData {
    ty: Ty,
    def: Def,
    uses: u32,
    class: Option<RegClass>,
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

/// Tables.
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

/// Registers.
impl Function {
    /// Adds a register that nothing defines yet.
    #[inline]
    pub fn add_reg(&mut self, ty: Ty) -> Reg {
        self.regs.push(RegData { ty, def: Def::Missing, uses: 0, class: None })
    }

    /// Adds a register with the type and class of `model`.
    pub fn add_reg_like(&mut self, model: Reg) -> Reg {
        self.regs.push(RegData { def: Def::Missing, uses: 0, ..self.regs[model] })
    }

    /// The one register that holds `leaf` as a `ty`.
    pub fn add_leaf(&mut self, ty: Ty, leaf: Leaf) -> Reg {
        let data = RegData { ty, def: Def::Leaf(leaf), uses: 0, class: None };
        *self.leaves.entry((ty, leaf)).or_insert_with(|| self.regs.push(data))
    }

    /// The register that holds `value`, cut or sign-extended to the width of `ty`, in every lane.
    pub fn add_constant(&mut self, ty: Ty, value: i64) -> Reg {
        self.add_leaf(ty, Leaf::Constant(ty.signed(value)))
    }

    /// The type of `reg`.
    #[inline]
    pub fn ty(&self, reg: Reg) -> Ty {
        self.regs[reg].ty
    }

    /// The class of `reg`, which must have a legal type or a class of its own.
    #[inline]
    pub fn class(&self, reg: Reg) -> RegClass {
        let data = &self.regs[reg];
        data.class.unwrap_or_else(|| (self.machine.class_for)(data.ty))
    }

    /// The class that `reg` was given in place of the one that its type implies.
    pub fn own_class(&self, reg: Reg) -> Option<RegClass> {
        self.regs[reg].class
    }

    /// Gives `reg` another class than its type implies.
    pub fn set_class(&mut self, reg: Reg, class: RegClass) {
        self.regs[reg].class = Some(class);
    }

    /// Where the value of `reg` comes from.
    #[inline]
    pub fn def(&self, reg: Reg) -> Def {
        self.regs[reg].def
    }

    /// The instruction that defines `reg`.
    #[inline]
    pub fn producer(&self, reg: Reg) -> Option<Inst> {
        if let Def::Inst(inst) = self.regs[reg].def { Some(inst) } else { None }
    }

    /// The instruction that defines `reg`, if it has `opcode`.
    #[inline]
    pub fn produced_by(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.producer(reg).filter(|&inst| self[inst].opcode == opcode)
    }

    /// The leaf that `reg` is.
    #[inline]
    pub fn leaf(&self, reg: Reg) -> Option<Leaf> {
        if let Def::Leaf(leaf) = self.regs[reg].def { Some(leaf) } else { None }
    }

    /// The constant in every lane of `reg`, sign-extended.
    #[inline]
    pub fn constant(&self, reg: Reg) -> Option<i64> {
        if let Def::Leaf(Leaf::Constant(value)) = self.regs[reg].def { Some(value) } else { None }
    }

    /// How many operands read `reg`.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.regs[reg].uses
    }
}

/// Reading instructions.
impl Function {
    /// The results of `inst`, then its inputs.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].operands()]
    }

    /// The operands that `inst` writes.
    #[inline]
    pub fn results(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].results()]
    }

    /// The other operands.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].inputs()]
    }

    /// The first result, which must be a virtual register.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn result(&self, inst: Inst) -> Reg {
        let data = &self[inst];
        assert!(data.start < data.middle, "malformed MIR: a result is missing");
        self.operands[data.start as usize].reg()
    }

    /// The input at `index`, which must be a virtual register.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn input(&self, inst: Inst, index: usize) -> Reg {
        self.operands[self.input_place(inst, index)].reg()
    }

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn input_place(&self, inst: Inst, index: usize) -> usize {
        let data = &self[inst];
        let place = data.middle as usize + index;
        assert!(place < data.end as usize, "malformed MIR: an input is missing");
        place
    }

    /// The virtual registers that `inst` writes.
    #[inline]
    pub fn result_regs(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.results(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The virtual registers that `inst` reads.
    #[inline]
    pub fn input_regs(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.inputs(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The value that `phi` takes from each predecessor.
    #[inline]
    pub fn phi_inputs(&self, phi: Inst) -> impl Iterator<Item = (Reg, Block)> {
        self.inputs(phi).chunks_exact(2).map(|pair| (pair[0].reg(), pair[1].block()))
    }

    /// Whether `inst` can be erased as it stands.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        let is_unused = |result: &Operand| result.as_reg().is_some_and(|reg| self.use_count(reg) == 0);
        !self[inst].has_effects() && self.results(inst).iter().all(is_unused)
    }
}

/// Order.
impl Function {
    /// Whether `inst` stands in a block.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self[inst].block.is_some()
    }

    /// The block that `inst` stands in.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn block_of(&self, inst: Inst) -> Block {
        self[inst].block.unwrap()
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self[block].first.expand()
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self[block].last.expand()
    }

    /// The last instruction of a finished block.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn terminator(&self, block: Block) -> Inst {
        self[block].last.unwrap()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self[inst].next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self[inst].previous.expand()
    }

    /// The instructions of `block`, first to last.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions of `block`, last to first.
    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.last(block), |&inst| self.previous(inst))
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self[inst].opcode == op::PHI)
    }

    /// The blocks that the terminator of `block` names, with repeats.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.last(block).map_or(&[][..], |inst| self.inputs(inst)).iter().filter_map(|operand| operand.as_edge())
    }

    /// The first place in `block` where ordinary code can go.
    pub fn start_of(&self, block: Block) -> Position {
        let is_ordinary = |&inst: &Inst| self[inst].opcode != op::PHI && !self[inst].has(Properties::ENTRY);
        self.insts(block).find(is_ordinary).map_or(Position::End(block), Position::Before)
    }

    /// The place right after `inst`.
    pub fn after(&self, inst: Inst) -> Position {
        self.next(inst).map_or(Position::End(self.block_of(inst)), Position::Before)
    }
}

/// Edits.
impl Function {
    /// Makes an instruction that stands nowhere yet. It takes over the definition of its results.
    #[inline]
    pub fn create(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand], origin: Origin) -> Inst {
        let (start, properties) = (self.operands.len(), self.machine.describe(opcode).properties);
        let inst = self.insts.push(InstData {
            opcode,
            properties,
            flags: Flags::empty(),
            shape: Shape::NONE,
            access: Access::default(),
            origin,
            start: start as u32,
            middle: (start + results.len()) as u32,
            end: (start + results.len() + inputs.len()) as u32,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
        });
        for &result in results {
            self.operands.push(result);
            if let Operand::Reg(reg, _) = result {
                self.regs[reg].def = Def::Inst(inst);
            }
        }
        for &input in inputs {
            self.operands.push(input);
            self.count_uses(&[input]);
        }
        if properties.intersects(Properties::TIED | Properties::EARLY) {
            self.constrain_results(inst);
        }
        inst
    }

    /// [`Function::create`], with all but the operands taken from `model`.
    pub fn create_like(&mut self, model: Inst, results: &[Operand], inputs: &[Operand]) -> Inst {
        let InstData { opcode, flags, shape, access, origin, .. } = self[model];
        let inst = self.create(opcode, results, inputs, origin);
        let data = &mut self.insts[inst];
        (data.flags, data.shape, data.access) = (flags, shape, access);
        inst
    }

    #[inline]
    fn count_uses(&mut self, inputs: &[Operand]) {
        for reg in inputs.iter().filter_map(|input| input.as_reg()) {
            self.regs[reg].uses += 1;
        }
    }

    #[inline]
    fn release_uses(&mut self, inst: Inst) {
        for input in &self.operands[self.insts[inst].inputs()] {
            if let Operand::Reg(reg, _) = *input {
                self.regs[reg].uses -= 1;
            }
        }
    }

    /// Changes the opcode, and adds to the results the constraints that it implies.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let properties = self.machine.describe(opcode).properties;
        let data = &mut self.insts[inst];
        (data.opcode, data.properties) = (opcode, properties);
        if properties.intersects(Properties::TIED | Properties::EARLY) {
            self.constrain_results(inst);
        }
    }

    fn constrain_results(&mut self, inst: Inst) {
        let data = &self.insts[inst];
        for (index, result) in self.operands[data.results()].iter_mut().enumerate() {
            match result {
                Operand::Reg(_, free @ Constraint::Any) if index == 0 && data.has(Properties::TIED) => {
                    *free = Constraint::Tied(0);
                }
                Operand::Reg(_, free @ Constraint::Any) if data.has(Properties::EARLY) => *free = Constraint::Early,
                _ => {}
            }
        }
    }

    /// Replaces the input at `index`.
    #[inline]
    pub fn set_input(&mut self, inst: Inst, index: usize, input: impl Into<Operand>) {
        let (input, place) = (input.into(), self.input_place(inst, index));
        if let Operand::Reg(old, _) = std::mem::replace(&mut self.operands[place], input) {
            self.regs[old].uses -= 1;
        }
        self.count_uses(&[input]);
    }

    /// Makes `inst` read `replacement(reg)` for each register `reg`, under the same constraint.
    #[inline]
    pub fn replace_input_regs(&mut self, inst: Inst, mut replacement: impl FnMut(Reg) -> Reg) {
        for input in &mut self.operands[self.insts[inst].inputs()] {
            if let Operand::Reg(reg, _) = input {
                let new = replacement(*reg);
                if new != *reg {
                    self.regs[std::mem::replace(reg, new)].uses -= 1;
                    self.regs[new].uses += 1;
                }
            }
        }
    }

    /// Makes the register input at `index` read `reg`, under the same constraint.
    #[inline]
    pub fn set_input_reg(&mut self, inst: Inst, index: usize, reg: Reg) {
        let constraint = if let Operand::Reg(_, old) = self.inputs(inst)[index] { old } else { Constraint::Any };
        self.set_input(inst, index, Operand::Reg(reg, constraint));
    }

    /// Swaps the first two inputs. If a third tests the flags to choose between them, its lowest bit negates it.
    pub fn commute(&mut self, inst: Inst) {
        let chooses = self[inst].has(Properties::READS_FLAGS);
        let inputs = self.inputs_mut(inst);
        inputs.swap(0, 1);
        if let Some(Operand::Imm(test)) = inputs.get_mut(2).filter(|_| chooses) {
            *test ^= 1;
        }
    }

    /// Replaces all inputs.
    pub fn set_inputs(&mut self, inst: Inst, inputs: &[Operand]) {
        self.release_uses(inst);
        self.count_uses(inputs);
        let data = &mut self.insts[inst];
        if inputs.len() <= data.inputs().len() {
            self.operands[data.middle as usize..][..inputs.len()].copy_from_slice(inputs);
        } else {
            let start = self.operands.len() as u32;
            self.operands.extend_from_within(data.results());
            (data.start, data.middle) = (start, self.operands.len() as u32);
            self.operands.extend_from_slice(inputs);
        }
        data.end = data.middle + inputs.len() as u32;
    }

    /// Replaces the result at `index`.
    pub fn set_result(&mut self, inst: Inst, index: usize, result: impl Into<Operand>) {
        let (result, start) = (result.into(), self[inst].start as usize);
        let old = std::mem::replace(&mut self.operands[start + index], result);
        self.undefine(old, inst);
        if let Operand::Reg(reg, _) = result {
            self.regs[reg].def = Def::Inst(inst);
        }
    }

    #[inline]
    fn undefine(&mut self, result: Operand, inst: Inst) {
        if let Some(reg) = result.as_reg().filter(|&reg| self.producer(reg) == Some(inst)) {
            self.regs[reg].def = Def::Missing;
        }
    }

    /// Makes `inst` compute its results in another way. Its flags and its access are dropped.
    pub fn rewrite(&mut self, inst: Inst, opcode: Opcode, inputs: &[Operand]) {
        let data = &mut self.insts[inst];
        (data.flags, data.access) = (Flags::empty(), Access::default());
        for result in &mut self.operands[data.results()] {
            if let Operand::Reg(_, implied @ (Constraint::Tied(_) | Constraint::Early)) = result {
                *implied = Constraint::Any;
            }
        }
        self.set_inputs(inst, inputs);
        self.set_opcode(inst, opcode);
    }

    /// The operands, for changes that name no other virtual register, or that end the use of them:
    /// definitions and use counts do not follow.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].operands()]
    }

    /// The inputs, on the same terms.
    #[inline]
    pub fn inputs_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].inputs()]
    }

    /// Puts an instruction that stands nowhere at `position`.
    #[inline]
    pub fn place(&mut self, inst: Inst, position: Position) {
        let (block, previous, next) = match position {
            Position::Before(next) => {
                let data = &mut self.insts[next];
                (data.block.unwrap(), std::mem::replace(&mut data.previous, inst.into()), next.into())
            }
            Position::End(block) => (block, std::mem::replace(&mut self.blocks[block].last, inst.into()), None.into()),
        };
        let data = &mut self.insts[inst];
        (data.block, data.previous, data.next) = (block.into(), previous, next);
        match previous.expand() {
            Some(previous) => self.insts[previous].next = inst.into(),
            None => self.blocks[block].first = inst.into(),
        }
    }

    #[inline]
    fn unlink(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let (block, previous, next) = (data.block.take().expect("it stands in a block"), data.previous, data.next);
        match previous.expand() {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Moves `inst` to `position`, which must not be given by `inst` itself.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        self.unlink(inst);
        self.place(inst, position);
    }

    /// Removes `inst`. Its operands and its old neighbours can still be read.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.unlink(inst);
        self.release_uses(inst);
        for index in self[inst].results() {
            self.undefine(self.operands[index], inst);
        }
    }

    /// Erases the producer of `reg` if it is dead, and then all that only it kept alive.
    #[inline]
    pub fn erase_if_unused(&mut self, reg: Reg) {
        if let Some(producer) = self.producer(reg).filter(|_| self.use_count(reg) == 0) {
            self.erase_if_dead(producer);
        }
    }

    fn erase_if_dead(&mut self, first: Inst) {
        let mut next = Some(first);
        while let Some(inst) = next {
            if self.is_placed(inst) && self.is_dead(inst) {
                self.erase(inst);
                for input in &self.operands[self.insts[inst].inputs()] {
                    if let Operand::Reg(reg, _) = *input
                        && let RegData { def: Def::Inst(producer), uses: 0, .. } = self.regs[reg]
                    {
                        self.dying.push(producer);
                    }
                }
            }
            next = self.dying.pop();
        }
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
