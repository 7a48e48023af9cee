//! Writes MIR as text. Malformed MIR prints too, since that is when the text is needed most.

use std::fmt::{self, Display, Formatter, Write};

use super::{ORDERINGS, TLS_MODELS, is_name_byte, predicate_prefix};
use crate::{
    Access, Block, Clause, Constraint, FrameEvent, Function, Inst, Leaf, Operand, PhysReg, Reg, SlotKind, Symbol,
    SymbolData, SymbolKind, Weight,
};

/// Shows a function, or one of its instructions.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    function: &'a Function,
    name: &'a [u8],
    global_name: &'a dyn Fn(u32) -> Vec<u8>,
}

impl Function {
    /// The function as text, under `name`. `global_name` names each of the module's globals.
    pub fn display_in<'a>(&'a self, name: &'a [u8], global_name: &'a dyn Fn(u32) -> Vec<u8>) -> Printer<'a> {
        Printer { function: self, name, global_name }
    }

    /// The function as text, with numbers for the names of globals.
    pub fn display(&self) -> Printer<'_> {
        self.display_in(b"f", &|index| index.to_string().into_bytes())
    }

    /// One instruction as text, with numbers for the names of globals.
    pub fn display_inst(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |out| self.display().inst(out, inst))
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.display().fmt(out)
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "function @{} {{", quoted(self.name))?;
        self.tables(out)?;
        self.exceptions(out)?;
        self.frame(out)?;
        for &block in &self.function.layout {
            self.block(out, block)?;
        }
        writeln!(out, "}}")
    }
}

impl Printer<'_> {
    fn tables(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (index, bytes) in self.function.pool.iter().enumerate() {
            write!(out, "  pool{index}:")?;
            bytes.iter().try_for_each(|byte| write!(out, " {byte:#04x}"))?;
            writeln!(out)?;
        }
        for (index, table) in self.function.jump_tables.iter().enumerate() {
            write!(out, "  table{index}:")?;
            table.entries.iter().try_for_each(|edge| write!(out, " {edge}"))?;
            writeln!(out)?;
        }
        for (index, template) in self.function.assembly.iter().enumerate() {
            writeln!(out, "  asm{index}: {}", quoted(template))?;
        }
        for (symbol, data) in self.function.symbols() {
            let is_implied = match data.kind {
                SymbolKind::Pool(_) | SymbolKind::JumpTable(_) => true,
                kind => *data == SymbolData { is_direct: false, ..SymbolData::local(kind) },
            };
            if !is_implied {
                write!(out, "  symbol ")?;
                self.symbol(out, symbol, 0)?;
                word_if(out, data.is_direct, "direct")?;
                if let Some((_, name)) = TLS_MODELS.iter().find(|(model, _)| Some(*model) == data.tls) {
                    write!(out, " {name}")?;
                }
                writeln!(out, " align {} size {}", 1u64 << data.align_log2, data.size)?;
            }
        }
        Ok(())
    }

    fn exceptions(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let exceptions = &self.function.exceptions;
        let name = |symbol| fmt::from_fn(move |out| self.symbol(out, symbol, 0));
        if let Some(personality) = exceptions.personality {
            writeln!(out, "  personality {}", name(personality))?;
        }
        for (id, &description) in (1..).zip(&exceptions.types) {
            match description {
                Some(symbol) => writeln!(out, "  type{id}: {}", name(symbol)),
                None => writeln!(out, "  type{id}: any"),
            }?;
        }
        for (index, pad) in exceptions.pads.iter().enumerate() {
            write!(out, "  pad{index}:")?;
            word_if(out, pad.is_cleanup, "cleanup")?;
            for clause in &pad.clauses {
                match clause {
                    Clause::Catch(id) => write!(out, " catch {}", id.0),
                    Clause::Filter(ids) => {
                        let ids: Vec<_> = ids.iter().map(|id| id.0.to_string()).collect();
                        write!(out, " filter({})", ids.join(" "))
                    }
                }?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn frame(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let frame = &self.function.frame;
        let mut line = String::new();
        word_if(&mut line, frame.is_dynamic, "dynamic")?;
        word_if(&mut line, frame.is_misaligned, "misaligned")?;
        word_if(&mut line, frame.needs_frame_pointer, "frame_pointer")?;
        word_if(&mut line, frame.needs_frame_pointer_for_calls, "frame_pointer_for_calls")?;
        word_if(&mut line, frame.calls_returns_twice, "returns_twice")?;
        word_if(&mut line, frame.outgoing_bytes != 0, format_args!("outgoing {}", frame.outgoing_bytes))?;
        word_if(&mut line, frame.reserved != 0, format_args!("reserved {:#x}", frame.reserved))?;
        word_if(&mut line, frame.written != 0, format_args!("written {:#x}", frame.written))?;
        if !line.is_empty() {
            writeln!(out, "  frame{line}")?;
        }
        for (slot, data) in &frame.slots {
            write!(out, "  {slot}: ")?;
            match data.kind {
                SlotKind::Local => write!(out, "local"),
                SlotKind::Spill => write!(out, "spill"),
                SlotKind::Incoming(offset) => write!(out, "incoming {offset}"),
                SlotKind::Outgoing => write!(out, "outgoing"),
            }?;
            writeln!(out, " size {} align {}", data.size, 1u64 << data.align_log2)?;
        }
        for (index, &event) in frame.events.iter().enumerate() {
            write!(out, "  event{index}: ")?;
            match event {
                FrameEvent::Cfa(register, offset) => writeln!(out, "cfa {} {offset}", self.physical(register)),
                FrameEvent::Saved(register, offset) => writeln!(out, "saved {} {offset}", self.physical(register)),
                FrameEvent::Restored(register) => writeln!(out, "restored {}", self.physical(register)),
                FrameEvent::RememberState => writeln!(out, "remember_state"),
                FrameEvent::RestoreState => writeln!(out, "restore_state"),
                FrameEvent::ToggleSigning => writeln!(out, "toggle_signing"),
            }?;
        }
        Ok(())
    }

    fn block(&self, out: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self.function[block];
        write!(out, "{block}:")?;
        word_if(out, data.frequency != 1.0, format_args!("frequency {}", data.frequency))?;
        word_if(out, data.align_log2 != 0, format_args!("align {}", 1u64 << data.align_log2))?;
        if let Some(number) = data.address_of {
            write!(out, " address_of {number}")?;
        }
        writeln!(out)?;
        for inst in self.function.insts(block) {
            write!(out, "  ")?;
            self.inst(out, inst)?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn inst(&self, out: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let (function, data) = (self.function, &self.function[inst]);
        let results = function.results(inst);
        for (index, &result) in results.iter().enumerate() {
            self.operand(out, result, true)?;
            out.write_str(if index + 1 == results.len() { " = " } else { ", " })?;
        }
        write!(out, "{}{:?}", function.machine.describe(data.opcode).name, data.shape)?;
        for (name, _) in data.flags.iter_names() {
            write!(out, " {}", name.to_ascii_lowercase())?;
        }
        for (index, &input) in function.inputs(inst).iter().enumerate() {
            out.write_str(if index == 0 { " " } else { ", " })?;
            self.operand(out, input, false)?;
        }
        if data.access != Access::default() {
            access(out, data.access)?;
        }
        Ok(())
    }

    fn operand(&self, out: &mut Formatter<'_>, operand: Operand, is_result: bool) -> fmt::Result {
        match operand {
            Operand::Reg(reg, constraint) => {
                self.register(out, reg, is_result)?;
                match constraint {
                    Constraint::Any => Ok(()),
                    Constraint::Fixed(register) => write!(out, "{{{}}}", self.physical(register)),
                    Constraint::Tied(input) => write!(out, "{{tied {input}}}"),
                    Constraint::Early => write!(out, "{{early}}"),
                }
            }
            Operand::Phys(register) => self.physical(register).fmt(out),
            Operand::Imm(value) => write!(out, "#{value}"),
            Operand::Pred(pred) => write!(out, "{}{}", predicate_prefix(pred), pred.name()),
            Operand::Edge(block, Weight::UNKNOWN) => write!(out, "->{block}"),
            Operand::Edge(block, Weight(weight)) => write!(out, "->{block}({weight})"),
            Operand::Block(block) => write!(out, "{block}"),
            Operand::Symbol(symbol, offset) => self.symbol(out, symbol, offset),
            Operand::Slot(slot, offset) => write!(out, "{slot}{}", addend(offset)),
            Operand::Clobbers(set) => write!(out, "clobbers({:#x})", self.function.clobbered(set)),
        }
    }

    fn register(&self, out: &mut Formatter<'_>, reg: Reg, is_result: bool) -> fmt::Result {
        let (function, ty) = (self.function, self.function.ty(reg));
        match function.leaf(reg) {
            Some(Leaf::Constant(value)) if ty.is_float() && ty.bits() <= 64 => {
                write!(out, "{ty} {:#x}", ty.unsigned(value))
            }
            Some(Leaf::Constant(value)) => write!(out, "{ty} {value}"),
            Some(Leaf::Symbol(symbol, offset)) => write!(out, "{ty} ").and_then(|()| self.symbol(out, symbol, offset)),
            Some(Leaf::Slot(slot, offset)) => write!(out, "{ty} {slot}{}", addend(offset)),
            Some(Leaf::Undefined) => write!(out, "{ty} undef"),
            None if !is_result => write!(out, "{reg}"),
            None => match function.own_class(reg) {
                Some(class) => write!(out, "{reg}:{ty}:{}", function.machine.class(class).name),
                None => write!(out, "{reg}:{ty}"),
            },
        }
    }

    fn physical(&self, register: PhysReg) -> impl Display {
        fmt::from_fn(move |out| write!(out, "${}", self.function.machine.register(register).name))
    }

    fn symbol(&self, out: &mut Formatter<'_>, symbol: Symbol, offset: i64) -> fmt::Result {
        match self.function[symbol].kind {
            SymbolKind::Global(index) => write!(out, "@{}", quoted(&(self.global_name)(index))),
            SymbolKind::Runtime(name) => write!(out, "&{}", quoted(name.as_bytes())),
            SymbolKind::Pool(index) => write!(out, "pool{index}"),
            SymbolKind::JumpTable(index) => write!(out, "table{index}"),
            SymbolKind::BlockAddress { function, block } => {
                write!(out, "blockaddress(@{}, {block})", quoted(&(self.global_name)(function)))
            }
        }?;
        addend(offset).fmt(out)
    }
}

fn access(out: &mut Formatter<'_>, access: Access) -> fmt::Result {
    write!(out, " :: bytes {} align {}", access.bytes, 1u64 << access.align_log2)?;
    if let Some((_, name)) = ORDERINGS.iter().find(|(ordering, _)| *ordering == access.ordering) {
        write!(out, " {name}")?;
    }
    word_if(out, access.is_volatile, "volatile")?;
    word_if(out, access.is_invariant, "invariant")
}

fn word_if(out: &mut impl Write, is_wanted: bool, word: impl Display) -> fmt::Result {
    if is_wanted { write!(out, " {word}") } else { Ok(()) }
}

fn addend(offset: i64) -> impl Display {
    fmt::from_fn(move |out| if offset == 0 { Ok(()) } else { write!(out, "{offset:+}") })
}

/// A name, in quotes and with `\XX` escapes if it needs them.
fn quoted(name: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        let quote = if !name.is_empty() && name.iter().all(|&byte| is_name_byte(byte)) { "" } else { "\"" };
        out.write_str(quote)?;
        for &byte in name {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_str(quote)
    })
}
