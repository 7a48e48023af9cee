//! The directives for data, alignment, symbols and frames. Each function gives none for what it cannot read.

use extant_object::{FrameRule, SymbolKind, Visibility};

use super::Line;
use super::round::Round;
use super::source::data_size;
use super::unit::{Declaration, Field, FrameDirective, Holder};
use super::words::{leading_name, string, symbol_names};
use crate::line::expression::Sum;
use crate::macros::ONCE;

const LARGEST_GAP: i64 = 1 << 24;
const LARGEST_ALIGN_LOG2: i64 = 16;

impl<'a> Round<'_, 'a> {
    pub(super) fn directive(&mut self, name: &str, arguments: &'a str) -> Option<()> {
        if let Some(size) = data_size(name, self.assembler) {
            let value = self.evaluate(arguments)?;
            return if name == ".inst" { self.word(size, value) } else { self.data(|round| round.word(size, value)) };
        }
        if let Some(name) = name.strip_prefix(".cfi_") {
            let directive = self.frame_directive(name, self.scope.line(&arguments.to_ascii_lowercase()))?;
            let offset = self.offset();
            self.current().frame_directives.push((offset, directive));
            return Some(());
        }
        match name {
            ".ascii" | ".asciz" | ".string" => self.data(|round| round.strings(arguments, name != ".ascii")),
            ".zero" | ".space" | ".skip" | ".fill" => {
                self.data(|round| round.fill(name == ".fill", &round.numbers(arguments)?))
            }
            ".p2align" | ".balign" | ".align" => {
                let is_power = name == ".p2align" || (name == ".align" && self.assembler.dialect().aligns_by_power);
                self.align(is_power, &self.numbers(arguments)?)
            }
            // These only say where the text came from.
            ".file" | ".ident" => string(arguments).filter(|(_, rest)| rest.trim().is_empty()).map(drop),
            // All that is left of a condition is this guard around a label. Its sections may be repeated, but no code.
            ONCE => {
                self.unit.guarded.push(arguments.to_owned());
                self.guard_start = Some(self.unit.fragments[0].bytes.len());
                Some(())
            }
            ".endif" => {
                let first = &self.unit.fragments[0];
                self.guard_start.take().filter(|&start| first.section.is_some() || start == first.bytes.len()).map(drop)
            }
            ".globl" | ".global" => self.declare_each(arguments, || Declaration::Global),
            ".weak" => self.declare_each(arguments, || Declaration::Weak),
            ".hidden" => self.declare_each(arguments, || Declaration::Visibility(Visibility::Hidden)),
            ".protected" => self.declare_each(arguments, || Declaration::Visibility(Visibility::Protected)),
            _ => {
                let (symbol, rest) = leading_name(arguments)?;
                self.describe(name, symbol, rest.strip_prefix(',')?.trim_start())
            }
        }
    }

    fn evaluate(&self, text: &str) -> Option<Sum> {
        let mut line = self.scope.line(text);
        line.expression().filter(|_| line.is_done())
    }

    /// A list of numbers, any of which may be left out.
    fn numbers(&self, text: &str) -> Option<Vec<Option<i64>>> {
        let read =
            |word: &str| if word.trim().is_empty() { Some(None) } else { self.evaluate(word)?.as_number().map(Some) };
        text.split(',').map(read).collect()
    }

    /// Notes that what `put` appends is no instruction.
    fn data(&mut self, put: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let start = self.offset();
        put(self)?;
        let (end, is_marked) = (self.offset(), self.assembler.object_machine().code_marker.is_some());
        let fragment = self.current();
        if is_marked && fragment.is_code() && start < end {
            fragment.literals.push(start..end);
        }
        Some(())
    }

    fn word(&mut self, size: u8, value: Sum) -> Option<()> {
        let number = match value.as_number() {
            Some(number) => Some(number).filter(|&number| size == 8 || matches!(number >> (8 * size - 1), -1..=1))?,
            None => {
                let target = self.scope.referent(value.added.filter(|_| size >= 4)?);
                let holder = Holder::Data(size, value.subtracted.map(|base| self.scope.referent(base)));
                let offset = self.offset();
                self.current().fields.push(Field { offset, holder, target, addend: value.number });
                0
            }
        };
        self.current().bytes.extend(&number.to_le_bytes()[..size.into()]);
        Some(())
    }

    fn strings(&mut self, mut list: &str, is_terminated: bool) -> Option<()> {
        while !list.is_empty() {
            let (bytes, rest) = string(list)?;
            self.current().bytes.extend(bytes.into_iter().chain(is_terminated.then_some(0)));
            list = rest.trim_start_matches([',', ' ', '\t']);
        }
        Some(())
    }

    fn fill(&mut self, has_size: bool, arguments: &[Option<i64>]) -> Option<()> {
        let (count, size, value) = match (has_size, arguments) {
            (_, &[count]) => (count?, 1, 0),
            (false, &[count, value]) => (count?, 1, value?),
            (true, &[count, size]) => (count?, size?, 0),
            (true, &[count, size, value]) => (count?, size?, value?),
            _ => return None,
        };
        // Only the low four bytes of a longer value count.
        let bytes = u64::from(value as u32).to_le_bytes();
        let pattern = bytes.get(..usize::try_from(size).ok()?)?;
        (0..=LARGEST_GAP / size.max(1)).contains(&count).then_some(())?;
        self.current().bytes.extend(pattern.repeat(count as usize));
        Some(())
    }

    /// The arguments are the alignment, the byte to pad with, and the most bytes that are worth padding.
    fn align(&mut self, is_power: bool, arguments: &[Option<i64>]) -> Option<()> {
        let argument = |index: usize| arguments.get(index).copied().flatten();
        let amount = u64::try_from(argument(0)?).ok().filter(|_| arguments.len() <= 3 && argument(2) != Some(0))?;
        let log2 =
            if is_power { amount } else { amount.max(1).is_power_of_two().then(|| amount.max(1).ilog2())?.into() };
        let align = (log2 <= LARGEST_ALIGN_LOG2 as u64).then(|| 1 << log2)?;
        let gap = self.address().next_multiple_of(align) - self.address();
        let is_worth_it = argument(2).is_none_or(|most| gap as i64 <= most);
        let (fill_with_nops, fragment) = (self.assembler.object_machine().fill_with_nops, self.current());
        let mut padding = vec![argument(1).unwrap_or(0) as u8; if is_worth_it { gap as usize } else { 0 }];
        if argument(1).is_none() && fragment.is_code() {
            fill_with_nops(&mut padding);
        }
        fragment.align = fragment.align.max(align);
        fragment.bytes.append(&mut padding);
        Some(())
    }

    fn declare_each(&mut self, names: &str, declaration: fn() -> Declaration) -> Option<()> {
        symbol_names(names)?.into_iter().for_each(|name| self.declare(name, declaration()));
        Some(())
    }

    /// A directive that gives `symbol` some `value`.
    fn describe(&mut self, directive: &str, symbol: &'a str, value: &str) -> Option<()> {
        let declaration = match directive {
            ".type" => Declaration::Kind(match value.trim_matches(['@', '%', '"']) {
                "function" | "STT_FUNC" => SymbolKind::Function,
                "object" | "STT_OBJECT" => SymbolKind::Data,
                "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
                _ => return None,
            }),
            ".size" => Declaration::Size(self.evaluate(value)?.as_number()?.try_into().ok()?),
            ".symver" if matches!(value.matches('@').count(), 1 | 2) && !value.contains([',', '"', '\0']) => {
                Declaration::Version(value.to_owned())
            }
            ".set" | ".equ" if symbol != "." => {
                let value = self.evaluate(value)?;
                self.scope.equates.insert(symbol, value);
                // Only an address can be a symbol of the object.
                let Some((base, offset)) = value.as_address() else {
                    return (!self.scope.is_exported(symbol)).then_some(());
                };
                Declaration::At(self.scope.referent(base), offset)
            }
            _ => return None,
        };
        self.declare(symbol, declaration);
        Some(())
    }

    fn frame_directive(&self, name: &str, mut line: Line) -> Option<FrameDirective> {
        let number = |line: &mut Line| i32::try_from(line.number()?).ok();
        let register = |line: &mut Line| {
            let numbered = line.attempt(|line| u16::try_from(line.number()?).ok());
            numbered.or_else(|| self.assembler.dwarf_register(line)).inspect(|_| _ = line.eat(","))
        };
        let line = &mut line;
        let directive = match name {
            "startproc" => FrameDirective::Start,
            "endproc" => FrameDirective::End,
            "adjust_cfa_offset" => FrameDirective::Adjust(number(line)?),
            "rel_offset" => FrameDirective::SavedNearBase(register(line)?, number(line)?),
            _ => FrameDirective::Rule(match name {
                "def_cfa" => FrameRule::Address(register(line)?, number(line)?),
                "def_cfa_register" => FrameRule::AddressRegister(register(line)?),
                "def_cfa_offset" => FrameRule::AddressOffset(number(line)?),
                "offset" => FrameRule::Saved(register(line)?, number(line)?),
                "register" => FrameRule::Moved(register(line)?, register(line)?),
                "restore" => FrameRule::Restored(register(line)?),
                "undefined" => FrameRule::Lost(register(line)?),
                "remember_state" => FrameRule::Remember,
                "restore_state" => FrameRule::Recall,
                "negate_ra_state" => FrameRule::ToggleSigning,
                _ => return None,
            }),
        };
        line.is_done().then_some(directive)
    }
}
