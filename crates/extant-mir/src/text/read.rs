//! Reads MIR from text. What it gives is well-formed only once the verifier says so.
//!
//! Registers and blocks keep the order of their numbers, and gaps between those are closed. The origin of each
//! instruction is its offset in the text.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::scan::{self, Result, Scanner};
use super::{ORDERINGS, TLS_MODELS, predicate_prefix};
use crate::{
    Access, Block, Clause, Constraint, Flags, FrameEvent, Function, JumpTable, LandingPad, Leaf, Machine, Opcode,
    Operand, Origin, PhysReg, Position, Pred, Reg, RegClass, Shape, Slot, SlotKind, Symbol, SymbolData, SymbolKind, Ty,
    TypeId, Weight,
};

/// The widest type that is read, in bits: that of the largest value in IR.
const WIDEST_TYPE: u64 = 1 << 19;

/// What a text holds.
#[derive(Debug, Default)]
pub struct Listing {
    /// Its functions.
    pub functions: Vec<NamedFunction>,
    /// The name of each global that they refer to.
    pub globals: Vec<Vec<u8>>,
}

/// One function of a text.
#[derive(Debug)]
pub struct NamedFunction {
    /// Its name.
    pub name: Vec<u8>,
    /// Where it starts in the text.
    pub offset: usize,
    /// The function.
    pub function: Function,
}

/// Reads all the functions in `text`.
pub fn read(text: &[u8], machine: &'static Machine) -> Result<Listing> {
    let mut reader = Reader {
        opcodes: machine.opcodes().map(|opcode| (machine.describe(opcode).name, opcode)).collect(),
        global_ids: FxHashMap::default(),
        listing: Listing::default(),
        function: Function::new(machine),
        regs: BTreeMap::new(),
        blocks: BTreeMap::new(),
    };
    let mut lines = scan::lines(text);
    while let Some(mut header) = lines.next() {
        let start = header;
        header.expect("function")?;
        header.expect("@")?;
        let name = header.name()?;
        header.expect("{")?;
        header.finish()?;
        let mut body = Vec::new();
        loop {
            let mut line = lines.next().ok_or_else(|| start.error("the function does not end"))?;
            if line.eat("}") {
                break line.finish()?;
            }
            body.push(line);
        }
        reader.body(&body)?;
        let function = std::mem::replace(&mut reader.function, Function::new(machine));
        reader.listing.functions.push(NamedFunction { name, offset: start.offset(), function });
    }
    Ok(reader.listing)
}

struct Reader {
    opcodes: FxHashMap<&'static str, Opcode>,
    global_ids: FxHashMap<Vec<u8>, u32>,
    listing: Listing,
    function: Function,
    regs: BTreeMap<u32, Reg>,
    blocks: BTreeMap<u32, Block>,
}

impl Reader {
    fn body(&mut self, lines: &[Scanner]) -> Result<()> {
        self.declare(lines)?;
        for mut line in lines.iter().copied() {
            if let Some(number) = line.numbered("bb") {
                self.block(self.blocks[&number], &mut line)?;
            } else if let Some(&block) = self.function.layout.last() {
                self.inst(block, &mut line)?;
            } else {
                self.table_entry(&mut line)?;
            }
            line.finish()?;
        }
        Ok(())
    }

    /// Makes the blocks and registers, which may be named before they are defined.
    fn declare(&mut self, lines: &[Scanner]) -> Result<()> {
        let (mut blocks, mut regs) = (BTreeMap::new(), BTreeMap::new());
        for &line in lines {
            if { line }.numbered("bb").is_some_and(|number| blocks.insert(number, ()).is_some()) {
                return Err(line.error("the block is defined twice"));
            }
            for mut result in line.after_each(b'%') {
                let (start, number) = (result, result.number::<u32>()?);
                if result.eat("::") || !result.eat(":") {
                    continue;
                }
                if regs.insert(number, self.register_type(&mut result)?).is_some() {
                    return Err(start.error("the register is defined twice"));
                }
            }
        }
        self.blocks = blocks.into_keys().map(|number| (number, self.function.add_block())).collect();
        self.function.layout.clear();
        self.regs.clear();
        for (number, (ty, class)) in regs {
            let reg = self.function.add_reg(ty);
            class.into_iter().for_each(|class| self.function.set_class(reg, class));
            self.regs.insert(number, reg);
        }
        Ok(())
    }

    fn table_entry(&mut self, line: &mut Scanner) -> Result<()> {
        let (function, start) = (&self.function, *line);
        let tables = [
            ("pool", function.pool.len()),
            ("table", function.jump_tables.len()),
            ("slot", function.frame.slots.len()),
            ("event", function.frame.events.len()),
            ("asm", function.assembly.len()),
            ("type", function.exceptions.types.len() + 1),
            ("pad", function.exceptions.pads.len()),
        ];
        let Some((table, next, number)) =
            tables.iter().find_map(|&(table, next)| Some((table, next, line.numbered(table)?)))
        else {
            return self.declaration(line);
        };
        if number as usize != next {
            return Err(start.error(format!("expected {table}{next}")));
        }
        line.expect(":")?;
        match table {
            "pool" => {
                let bytes = line.all(Scanner::number::<u8>)?;
                if bytes.len().is_power_of_two() {
                    self.function.pool_constant(&bytes);
                }
                if self.function.pool.len() == next {
                    return Err(start.error("a constant must be new, and its size a power of two"));
                }
            }
            "table" => self.function.jump_tables.push(JumpTable { entries: line.all(Scanner::number)? }),
            "slot" => self.slot_definition(line)?,
            "event" => {
                let event = self.event(line)?;
                self.function.frame.events.push(event);
            }
            "asm" => self.function.assembly.push(line.name()?),
            "type" => {
                let description = if line.eat_word("any") { None } else { Some(self.needed_symbol(line)?) };
                self.function.exceptions.types.push(description);
            }
            _ => {
                let (is_cleanup, clauses) = (line.eat_word("cleanup"), line.all(clause)?);
                self.function.exceptions.pads.push(LandingPad { clauses, is_cleanup });
            }
        }
        Ok(())
    }

    fn declaration(&mut self, line: &mut Scanner) -> Result<()> {
        if line.eat_word("symbol") {
            let symbol = self.needed_symbol(line)?;
            let data = &mut self.function[symbol];
            (data.is_direct, data.tls) = (line.eat_word("direct"), line.choose(&TLS_MODELS));
            (data.align_log2, data.size) = (line.alignment()?, line.field("size")?.unwrap_or(0));
        } else if line.eat_word("personality") {
            self.function.exceptions.personality = Some(self.needed_symbol(line)?);
        } else if line.eat_word("frame") {
            let frame = &mut self.function.frame;
            frame.is_dynamic = line.eat_word("dynamic");
            frame.is_misaligned = line.eat_word("misaligned");
            frame.needs_frame_pointer = line.eat_word("frame_pointer");
            frame.needs_frame_pointer_for_calls = line.eat_word("frame_pointer_for_calls");
            frame.calls_returns_twice = line.eat_word("returns_twice");
            frame.outgoing_bytes = line.field("outgoing")?.unwrap_or(0);
            frame.reserved = line.field("reserved")?.unwrap_or(0);
            frame.written = line.field("written")?.unwrap_or(0);
        } else {
            return Err(line.error("expected a declaration or a block"));
        }
        Ok(())
    }

    fn slot_definition(&mut self, line: &mut Scanner) -> Result<()> {
        let kinds = [(SlotKind::Local, "local"), (SlotKind::Spill, "spill"), (SlotKind::Outgoing, "outgoing")];
        let kind = match line.choose(&kinds) {
            Some(kind) => kind,
            None if line.eat_word("incoming") => SlotKind::Incoming(line.integer()?),
            None => return Err(line.error("expected a kind of slot")),
        };
        line.expect("size")?;
        self.function.frame.add_slot(kind, line.number()?, line.alignment()?);
        Ok(())
    }

    fn event(&self, line: &mut Scanner) -> Result<FrameEvent> {
        Ok(if line.eat_word("cfa") {
            FrameEvent::Cfa(self.physical(line)?, line.integer()?)
        } else if line.eat_word("saved") {
            FrameEvent::Saved(self.physical(line)?, line.integer()?)
        } else if line.eat_word("restored") {
            FrameEvent::Restored(self.physical(line)?)
        } else {
            let events = [
                (FrameEvent::RememberState, "remember_state"),
                (FrameEvent::RestoreState, "restore_state"),
                (FrameEvent::ToggleSigning, "toggle_signing"),
            ];
            line.choose(&events).ok_or_else(|| line.error("expected a frame event"))?
        })
    }

    fn block(&mut self, block: Block, line: &mut Scanner) -> Result<()> {
        line.expect(":")?;
        self.function.layout.push(block);
        let data = &mut self.function[block];
        if line.eat_word("frequency") {
            data.frequency =
                line.need("a frequency", |word| word.parse().ok().filter(|value: &f32| value.is_finite()))?;
        }
        (data.align_log2, data.address_of) = (line.alignment()?, line.field("address_of")?);
        Ok(())
    }

    fn inst(&mut self, block: Block, line: &mut Scanner) -> Result<()> {
        let origin = Origin(line.offset() as u32);
        let mut results = Vec::new();
        if { *line }.eat("%") || { *line }.eat("$") {
            results = self.operands(line)?;
            line.expect("=")?;
        }
        let (opcode, shape) = line.need("an opcode", |word| {
            let (name, shape) = word
                .split_once('.')
                .map_or(Some((word, Shape::NONE)), |(name, shape)| Some((name, parse_shape(shape)?)))?;
            Some((*self.opcodes.get(name)?, shape))
        })?;
        let flags = std::iter::from_fn(|| line.take(|word| Flags::from_name(&word.to_ascii_uppercase()))).collect();
        let inputs = if line.is_finished() || { *line }.eat("::") { Vec::new() } else { self.operands(line)? };
        let access = if line.eat("::") { access(line)? } else { Access::default() };
        let inst = self.function.at(Position::End(block), origin).emit_shaped(opcode, shape, &results[..], &inputs[..]);
        (self.function[inst].flags, self.function[inst].access) = (flags, access);
        Ok(())
    }

    fn operands(&mut self, line: &mut Scanner) -> Result<Vec<Operand>> {
        let mut operands = vec![self.operand(line)?];
        while line.eat(",") {
            operands.push(self.operand(line)?);
        }
        Ok(operands)
    }

    fn operand(&mut self, line: &mut Scanner) -> Result<Operand> {
        let is_named = |pred: Pred, word: &str| word.strip_prefix(predicate_prefix(pred)) == Some(pred.name());
        Ok(if let Some(reg) = self.register(line)? {
            Operand::Reg(reg, self.constraint(line)?)
        } else if { *line }.eat("$") {
            Operand::Phys(self.physical(line)?)
        } else if line.eat("#") {
            Operand::Imm(line.integer()?)
        } else if line.eat("->") {
            let block = self.block_name(line)?.ok_or_else(|| line.error("expected a block"))?;
            Operand::Edge(block, if { *line }.eat("(") { Weight(in_parentheses(line)?) } else { Weight::UNKNOWN })
        } else if let Some(block) = self.block_name(line)? {
            Operand::Block(block)
        } else if let Some(pred) = line.take(|word| Pred::ALL.iter().find(|&&pred| is_named(pred, word))) {
            Operand::Pred(*pred)
        } else if line.eat_word("clobbers") {
            self.function.clobbers(in_parentheses(line)?)
        } else if let Some(slot) = self.slot(line)? {
            Operand::Slot(slot, line.addend()?)
        } else {
            Operand::Symbol(self.symbol(line)?.ok_or_else(|| line.error("expected an operand"))?, line.addend()?)
        })
    }

    /// A virtual register or a leaf.
    fn register(&mut self, line: &mut Scanner) -> Result<Option<Reg>> {
        let start = *line;
        if line.eat("%") {
            let reg = *self.regs.get(&line.number()?).ok_or_else(|| start.error("nothing defines this register"))?;
            if !{ *line }.eat("::") && line.eat(":") {
                self.register_type(line)?;
            }
            return Ok(Some(reg));
        }
        let Some(ty) = ty(line)? else { return Ok(None) };
        let leaf = if line.eat_word("undef") {
            Leaf::Undefined
        } else if let Some(slot) = self.slot(line)? {
            Leaf::Slot(slot, line.addend()?)
        } else if let Some(symbol) = self.symbol(line)? {
            Leaf::Symbol(symbol, line.addend()?)
        } else {
            Leaf::Constant(ty.signed(line.integer()?))
        };
        if matches!(leaf, Leaf::Slot(..) | Leaf::Symbol(..)) && ty != self.function.machine.word {
            return Err(start.error("an address must be a word"));
        }
        Ok(Some(self.function.add_leaf(ty, leaf)))
    }

    fn register_type(&self, line: &mut Scanner) -> Result<(Ty, Option<RegClass>)> {
        let ty = ty(line)?.ok_or_else(|| line.error("expected a type"))?;
        let named = |word: &str| self.function.machine.classes.iter().position(|class| class.name == word);
        let class = line.eat(":").then(|| line.need("a register class", named)).transpose()?;
        Ok((ty, class.map(|index| RegClass(index as u8))))
    }

    fn constraint(&self, line: &mut Scanner) -> Result<Constraint> {
        if !line.eat("{") {
            return Ok(Constraint::Any);
        }
        let constraint = match line.field("tied")? {
            Some(input) => Constraint::Tied(input),
            None if line.eat_word("early") => Constraint::Early,
            None => Constraint::Fixed(self.physical(line)?),
        };
        line.expect("}").map(|()| constraint)
    }

    fn physical(&self, line: &mut Scanner) -> Result<PhysReg> {
        line.expect("$")?;
        let named = |word: &str| self.function.machine.registers.iter().position(|register| register.name == word);
        Ok(PhysReg(line.need("a register", named)? as u16))
    }

    fn block_name(&self, line: &mut Scanner) -> Result<Option<Block>> {
        let start = *line;
        let defined = |number| self.blocks.get(&number).copied().ok_or_else(|| start.error("the block is not defined"));
        line.numbered("bb").map(defined).transpose()
    }

    fn slot(&self, line: &mut Scanner) -> Result<Option<Slot>> {
        Ok(entry(line, "slot", self.function.frame.slots.len())?.map(|index| Slot::new(index as usize)))
    }

    fn needed_symbol(&mut self, line: &mut Scanner) -> Result<Symbol> {
        self.symbol(line)?.ok_or_else(|| line.error("expected a symbol"))
    }

    fn symbol(&mut self, line: &mut Scanner) -> Result<Option<Symbol>> {
        let external = |kind| SymbolData { is_direct: false, ..SymbolData::local(kind) };
        let data = if line.eat("@") {
            external(SymbolKind::Global(self.global(line)?))
        } else if line.eat("&") {
            // The code generator's own names are static, and a listing has few.
            SymbolData::runtime(String::from_utf8_lossy(&line.name()?).into_owned().leak())
        } else if let Some(index) = entry(line, "pool", self.function.pool.len())? {
            SymbolData::local(SymbolKind::Pool(index))
        } else if let Some(index) = entry(line, "table", self.function.jump_tables.len())? {
            SymbolData::local(SymbolKind::JumpTable(index))
        } else if line.eat("blockaddress(@") {
            let (function, (), block) = (self.global(line)?, line.expect(",")?, line.number()?);
            line.expect(")")?;
            external(SymbolKind::BlockAddress { function, block })
        } else {
            return Ok(None);
        };
        Ok(Some(self.function.symbol(data)))
    }

    fn global(&mut self, line: &mut Scanner) -> Result<u32> {
        Ok(*self.global_ids.entry(line.name()?).or_insert_with_key(|name| {
            self.listing.globals.push(name.clone());
            self.listing.globals.len() as u32 - 1
        }))
    }
}

/// The number in a word like `slot3`, which must be under `count`.
fn entry(line: &mut Scanner, table: &str, count: usize) -> Result<Option<u32>> {
    let start = *line;
    match line.numbered(table) {
        Some(index) if index as usize >= count => Err(start.error(format!("{table}{index} is not declared"))),
        found => Ok(found),
    }
}

fn in_parentheses<T: TryFrom<u128>>(line: &mut Scanner) -> Result<T> {
    line.expect("(")?;
    let number = line.number()?;
    line.expect(")").map(|()| number)
}

fn ty(line: &mut Scanner) -> Result<Option<Ty>> {
    let start = *line;
    let element = |word: &str| {
        let bits = word.get(1..)?.parse().ok().filter(|&bits| (1..=WIDEST_TYPE).contains(&u64::from(bits)))?;
        match word.as_bytes()[0] {
            b'i' => Some(Ty::int(bits)),
            b'f' if matches!(bits, 16 | 32 | 64 | 80 | 128) => Some(Ty::float(bits)),
            _ => None,
        }
    };
    if !line.eat("<") {
        return Ok(line.take(element));
    }
    let (lanes, (), element): (u32, _, _) = (line.number()?, line.expect("x")?, line.need("a type", element)?);
    line.expect(">")?;
    if !(1..=WIDEST_TYPE).contains(&(u64::from(lanes) * u64::from(element.bits()))) {
        return Err(start.error(format!("a vector must have between 1 and {WIDEST_TYPE} bits")));
    }
    Ok(Some(element.with_lanes(lanes)))
}

fn parse_shape(text: &str) -> Option<Shape> {
    let (lanes, bits) = text.split_once('x').unwrap_or(("1", text));
    Some(Shape::new(lanes.parse::<u8>().ok()?.into(), bits.parse::<u8>().ok()?.into()))
}

fn access(line: &mut Scanner) -> Result<Access> {
    line.expect("bytes")?;
    Ok(Access {
        bytes: line.number()?,
        align_log2: line.alignment()?,
        ordering: line.choose(&ORDERINGS).unwrap_or_default(),
        is_volatile: line.eat_word("volatile"),
        is_invariant: line.eat_word("invariant"),
    })
}

fn clause(line: &mut Scanner) -> Result<Clause> {
    if let Some(id) = line.field("catch")? {
        return Ok(Clause::Catch(TypeId(id)));
    }
    line.expect("filter(")?;
    let types = std::iter::from_fn(|| (!line.eat(")")).then(|| line.number().map(TypeId)));
    Ok(Clause::Filter(types.collect::<Result<_>>()?))
}
