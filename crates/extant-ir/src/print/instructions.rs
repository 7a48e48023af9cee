//! Blocks and instructions.

use cranelift_entity::SecondaryMap;

use super::Printer;
use super::names::Escaped;
use crate::{Access, Block, Call, CallConv, Const, Detail, Inst, MdKind, Opcode, TailKind, Type, Value};

/// Where the comment that lists a block's predecessors starts.
const COMMENT_COLUMN: usize = 50;
const CONTINUATION: &str = "\n          ";

impl Printer<'_> {
    pub fn blocks(&mut self) {
        let body = self.view.body;
        // LLVM lists the latest use of a block first.
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        for block in body.blocks().rev() {
            body.successors(block).for_each(|successor| predecessors[successor].push(block));
        }
        for block in body.blocks() {
            self.block_label(block, &predecessors[block]);
            for inst in body.insts(block) {
                body.records(inst).for_each(|record| self.debug_record(record));
                self.instruction(inst);
            }
        }
    }

    fn block_label(&mut self, block: Block, predecessors: &[Block]) {
        let label = format!("{}:", self.locals.block(block));
        if block != Block::ENTRY {
            put!(self.out, "\n{label:0$} ; ", COMMENT_COLUMN - 1);
            self.out.push_str(if predecessors.is_empty() { "No predecessors!" } else { "preds = " });
            self.commas(predecessors, |printer, &predecessor| printer.value(predecessor.into()));
        } else if !self.view.block_name(block).is_empty() {
            put!(self.out, "\n{label}");
        }
        self.out.push('\n');
    }

    fn instruction(&mut self, inst: Inst) {
        let body = self.view.body;
        let (data, call) = (body[inst], body.call(inst));
        self.out.push_str("  ");
        if data.ty != Type::VOID {
            put!(self.out, "%{} = ", self.locals.inst(inst));
        }
        if let Some(tail) = call.and_then(|call| call.site.tail) {
            put!(self.out, "{tail} ");
        }
        self.out.push_str(data.opcode.keyword());
        self.flags(data.flags);
        match (call, data.access()) {
            (Some(call), _) => self.call(inst, call),
            (_, Some(access)) => self.memory_operation(inst, access),
            _ if data.opcode.is_terminator() => self.terminator(data.opcode, body.operands(inst)),
            _ => self.operation(inst),
        }
        self.attachments(body.location(inst).non_null().map(|md| (MdKind::Dbg, md)).as_slice(), ", ");
        self.attachments(body.attachments(inst), ", ");
        self.out.push('\n');
    }

    fn terminator(&mut self, opcode: Opcode, operands: &[Value]) {
        self.put_if(opcode != Opcode::Unreachable, " ");
        match (opcode, operands) {
            (Opcode::Ret, []) => self.out.push_str("void"),
            (Opcode::Switch, [value, default, cases @ ..]) => {
                self.typed_values(&[*value, *default]);
                self.out.push_str(" [");
                for case in cases.chunks(2) {
                    self.out.push_str("\n    ");
                    self.typed_values(case);
                }
                self.out.push_str("\n  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.typed_value(*address);
                self.out.push_str(", [");
                self.typed_values(targets);
                self.out.push(']');
            }
            _ => self.typed_values(operands),
        }
    }

    fn operation(&mut self, inst: Inst) {
        let view = self.view;
        let (data, operands) = (view[inst], view.body.operands(inst));
        self.out.push(' ');
        match data.detail {
            Detail::ICmp(predicate) => put!(self.out, "{predicate} "),
            Detail::FCmp(predicate) => put!(self.out, "{predicate} "),
            Detail::Gep(source) => put!(self.out, "{}, ", view.show(source)),
            Detail::Alloca(element, align) => {
                self.ty(element);
                if view.type_of(operands[0]) != Type::I32 || view.as_u64(operands[0]) != Some(1) {
                    self.out.push_str(", ");
                    self.typed_value(operands[0]);
                }
                put!(self.out, ", align {}", align.bytes());
                return self.address_space(data.ty.address_space().unwrap_or(0), ", ");
            }
            _ => {}
        }
        match data.opcode {
            Opcode::Phi => {
                put!(self.out, "{} ", view.show(data.ty));
                self.commas(operands.chunks(2), |printer, input| {
                    printer.out.push_str("[ ");
                    printer.commas(input.iter().copied(), Self::value);
                    printer.out.push_str(" ]");
                });
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                let (values, indices) = operands.split_at(if data.opcode == Opcode::ExtractValue { 1 } else { 2 });
                self.typed_values(values);
                indices.iter().filter_map(|&index| view.as_u64(index)).for_each(|index| put!(self.out, ", {index}"));
            }
            Opcode::ShuffleVector => self.shuffle(operands),
            Opcode::LandingPad => {
                self.ty(data.ty);
                if data.detail == Detail::Cleanup {
                    put!(self.out, "{CONTINUATION}cleanup");
                }
                for &clause in operands {
                    put!(
                        self.out,
                        "{CONTINUATION}{} ",
                        if view.type_of(clause).is_pointer() { "catch" } else { "filter" }
                    );
                    self.typed_value(clause);
                }
            }
            opcode
                if opcode.is_int_binary()
                    || opcode.is_float_binary()
                    || matches!(opcode, Opcode::ICmp | Opcode::FCmp) =>
            {
                put!(self.out, "{} ", view.show(view.type_of(operands[0])));
                self.commas(operands.iter().copied(), Self::value);
            }
            opcode => {
                self.typed_values(operands);
                if opcode.is_cast() || opcode == Opcode::VaArg {
                    put!(self.out, "{} {}", if opcode.is_cast() { " to" } else { "," }, view.show(data.ty));
                }
            }
        }
    }

    /// A mask is never written as a splat, and its `undef` lanes are `poison`.
    fn shuffle(&mut self, operands: &[Value]) {
        let (view, mask) = (self.view, operands[2]);
        let ty = view.type_of(mask);
        self.typed_values(&operands[..2]);
        put!(self.out, ", {} ", view.show(ty));
        if !matches!(view.constant(mask), Some(Const::Splat(_) | Const::Aggregate(_))) {
            return self.value(if mask.is_undefined() { Value::poison(ty) } else { mask });
        }
        let lanes = (0..view.member_count(ty)).filter_map(|lane| view.member(mask, lane));
        self.aggregate(
            ty,
            &lanes.map(|lane| if lane.is_undefined() { Value::poison(Type::I32) } else { lane }).collect::<Vec<_>>(),
        );
    }

    fn memory_operation(&mut self, inst: Inst, access: Access) {
        let (data, operands) = (self.view[inst], self.view.body.operands(inst));
        self.put_if(matches!(data.opcode, Opcode::Load | Opcode::Store) && access.ordering.is_some(), " atomic");
        self.put_if(matches!(data.detail, Detail::CmpXchg { weak: true, .. }), " weak");
        self.put_if(access.volatile, " volatile");
        match data.detail {
            Detail::Rmw(_, operation) => put!(self.out, " {operation}"),
            _ if data.opcode == Opcode::Load => put!(self.out, " {},", self.view.show(data.ty)),
            _ => {}
        }
        self.put_if(!operands.is_empty(), " ");
        self.typed_values(operands);
        self.put_if(access.single_thread, " syncscope(\"singlethread\")");
        self.optional(access.ordering);
        if let Detail::CmpXchg { failure, .. } = data.detail {
            put!(self.out, " {failure}");
        }
        if data.opcode != Opcode::Fence {
            put!(self.out, ", align {}", access.align.bytes());
        }
    }

    fn call(&mut self, inst: Inst, Call { callee, args, site }: Call) {
        let view = self.view;
        self.optional(Some(site.call_conv).filter(|&convention| convention != CallConv::C));
        self.attributes(view.attrs(site.attributes.result));
        self.address_space(view.type_of(callee).address_space().unwrap_or(0), " ");
        let variadic = view.as_function_type(site.function_type).is_some_and(|ty| ty.variadic);
        put!(self.out, " {} ", view.show(if variadic { site.function_type } else { view[inst].ty }));
        self.value(callee);
        self.out.push('(');
        self.commas(args.iter().enumerate(), |printer, (index, &arg)| {
            printer.ty(view.type_of(arg));
            printer.attributes(view.param_attrs(site.attributes, index));
            printer.out.push(' ');
            printer.value(arg);
        });
        if site.tail == Some(TailKind::MustTail) && view.signature().variadic {
            self.out.push_str(if args.is_empty() { "..." } else { ", ..." });
        }
        self.out.push(')');
        self.group(site.attributes.function);

        let operands = view.body.operands(inst);
        let mut rest = &operands[args.len()..operands.len() - 1];
        self.put_if(!site.bundles.is_empty(), " [ ");
        self.commas(&site.bundles, |printer, bundle| {
            put!(printer.out, "\"{}\"(", Escaped(&bundle.tag));
            printer.typed_values(rest.split_off(..bundle.input_count as usize).unwrap_or_default());
            printer.out.push(')');
        });
        self.put_if(!site.bundles.is_empty(), " ]");
        if let Some((&normal, others)) = rest.split_first() {
            let is_invoke = view[inst].opcode == Opcode::Invoke;
            put!(self.out, "{CONTINUATION}to ");
            self.typed_value(normal);
            self.out.push_str(if is_invoke { " unwind " } else { " [" });
            self.typed_values(others);
            self.put_if(!is_invoke, "]");
        }
    }
}
