//! What is read and printed again is what LLVM would have printed.

use extant_ir::{Const, DiKey, Intrinsic, MdKind, Type};

use crate::{DEBUG, GLOBALS, HANDWRITTEN, INSTRUCTIONS, LAYOUT, OLD, assemble, llvm, reprint, run};

/// The text that LLVM prints for a module, without its `ModuleID` line.
fn llvm_text(source: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8(llvm("opt", &["-S", "-passes=verify"], source)).unwrap();
    text.split_once('\n').unwrap().1.to_owned()
}

fn assert_same_lines(ours: &str, theirs: &str) {
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.lines().count(), theirs.lines().count());
}

/// Bitcode keeps named types in another order than text does.
fn without_type_order(text: &str) -> String {
    let (mut types, rest): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with('%'));
    types.sort_unstable();
    [types, rest].concat().join("\n")
}

fn assert_round_trips(source: impl AsRef<[u8]>) {
    // The second pass settles the order of the predecessors in comments.
    let canonical = llvm_text(llvm_text(&source));
    assert_same_lines(&reprint(&canonical).unwrap(), &canonical);
    assert_same_lines(&without_type_order(&reprint(assemble(&canonical)).unwrap()), &without_type_order(&canonical));
    assert_same_lines(&llvm_text(reprint(&source).unwrap()), &llvm_text(llvm_text(&source)));
}

#[test]
fn every_instruction() {
    assert_round_trips(INSTRUCTIONS);
}

#[test]
fn every_global_constant_and_attribute() {
    assert_round_trips(GLOBALS);
}

#[test]
fn debug_information() {
    assert_round_trips(DEBUG);
}

#[test]
fn unusual_layout() {
    assert_round_trips(LAYOUT);
}

#[test]
fn handwritten_text_means_what_it_means_to_llvm() {
    // Declarations that LLVM has to add or rename come in no fixed order.
    let sorted = |text: String| {
        let mut lines: Vec<_> = text
            .lines()
            .filter(|line| !line.starts_with("declare") && !line.starts_with("attributes"))
            .map(str::to_owned)
            .collect();
        lines.sort();
        lines
    };
    assert_eq!(sorted(llvm_text(reprint(HANDWRITTEN).unwrap())), sorted(llvm_text(HANDWRITTEN)));
    assert_eq!(Intrinsic::from_name(b"llvm.arm.neon.vqadds.v4i16"), Some(Intrinsic::SAddSat));
    assert_eq!(Intrinsic::from_name(b"llvm.x86.sse2.psubus.w"), Some(Intrinsic::USubSat));
    assert_eq!(Intrinsic::from_name(b"llvm.x86.sse2.pmadd.wd"), Some(Intrinsic::Target));
}

#[test]
fn debug_information_without_a_version_is_dropped() {
    let text = reprint(
        "declare void @llvm.dbg.value(metadata, metadata, metadata)
        define void @f(i8 %x) !dbg !0 {
          call void @llvm.dbg.value(metadata i8 %x, metadata !0, metadata !0)
          ret void, !dbg !DILocation(line: 1, scope: !0)
        }
        !llvm.dbg.cu = !{!0}
        !0 = !{}",
    );
    assert_eq!(text.unwrap().trim(), "define void @f(i8 %x) {\n  ret void\n}");
}

#[test]
fn output_of_clang() {
    let program = "struct Shape { virtual ~Shape(); virtual long area(int scale) const = 0; unsigned tag : 3; };
        template <class T> inline T twice(T x) { return x + x; }
        thread_local long total;
        long sum(Shape **shapes, int count) {
            try { for (int i = 0; i < count; i++) total += twice(shapes[i]->area(i)); } catch (int) { return -1; }
            return total;
        }";
    for level in ["-O0", "-O2"] {
        assert_round_trips(llvm("clang++", &["-xc++", "-g", level, "-S", "-emit-llvm", "-o-", "-"], program));
    }
}

#[test]
fn output_of_rustc() {
    let program = "pub enum Tree { Leaf(u128), Pair(Box<Tree>, Box<Tree>) }
        pub fn sum(tree: Tree) -> u128 { match tree { Tree::Leaf(n) => n, Tree::Pair(a, b) => sum(*a) + sum(*b) } }";
    let compile =
        |emit| run("rustc", &["--crate-type=lib", "-g", "-O", "-Clinker-plugin-lto", emit, "-o", "-", "-"], program);
    assert_round_trips(compile("--emit=llvm-ir"));
    assert!(reprint(compile("--emit=llvm-bc")).unwrap().contains("DW_TAG_variant_part"));
}

#[test]
fn old_text_takes_the_present_forms() {
    let text = reprint(OLD).unwrap();
    for expected in [
        "%node = type { ptr, ptr, ptr addrspace(1) }",
        "@start = global ptr @text",
        "@raw = global ptr @head",
        "; Function Attrs: memory(argmem: read)\ndeclare i32 @peek(ptr captures(none))",
        "(ptr nonnull %slot)",
        "(ptr align 4 %p, <2 x i1> %mask, <2 x i32> undef)",
        "#dbg_value(i32 %sum, !4, !DIExpression(), !5)\n  %zeros = call i32 @llvm.ctlz.i32(i32 %sum, i1 false)",
    ] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert!(llvm_text(text).contains("call void @llvm.lifetime.start.p0(ptr nonnull %slot)"));
}

#[test]
fn obsolete_constant_expressions_become_instructions() {
    let text =
        reprint("@w = extern_weak global i8 define i32 @f() { ret i32 zext (i1 icmp ne (ptr @w, ptr null) to i32) }");
    assert!(text.unwrap().contains("  %1 = icmp ne ptr @w, null\n  %2 = zext i1 %1 to i32\n  ret i32 %2\n"));
}

#[test]
fn obsolete_constant_expressions_leave_vectors_and_structures() {
    let lane = "i1 icmp ne (ptr @w, ptr null)";
    let value = format!("{{ <2 x i1> <{lane}, i1 true>, <2 x i1> <{lane}, {lane}> }}");
    let ty = "{ <2 x i1>, <2 x i1> }";
    let text =
        llvm_text(reprint(format!("@w = extern_weak global i8 define {ty} @f() {{ ret {ty} {value} }}")).unwrap());
    assert_eq!(["= icmp ne", "= insertelement", "= insertvalue"].map(|name| text.matches(name).count()), [1, 4, 2]);
}

#[test]
fn old_lifetime_markers_name_their_allocas_or_go() {
    let upgraded = |address: &str| {
        let body =
            format!("%a = alloca i32 %b = alloca i32 %p = {address} call void @llvm.lifetime.start(i64 4, ptr %p)");
        let declaration = "declare void @llvm.lifetime.start(i64, ptr)";
        llvm_text(reprint(format!("{declaration} define void @f(i1 %c) {{ {body} ret void }}")).unwrap())
    };
    assert!(upgraded("bitcast ptr %a to ptr").contains("call void @llvm.lifetime.start.p0(ptr %a)"));
    assert!(!upgraded("select i1 %c, ptr %a, ptr %b").contains("call void"));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = reprint(INSTRUCTIONS).unwrap();
    for variant in
        [INSTRUCTIONS.replace('\n', "\r\n"), format!("\u{feff}{INSTRUCTIONS}"), INSTRUCTIONS.trim_end().to_owned()]
    {
        assert_eq!(reprint(variant).unwrap(), clean);
    }
}

#[test]
fn wrappers_summaries_and_use_list_orders_are_skipped() {
    let plain = reprint(assemble(INSTRUCTIONS)).unwrap();
    let bitcode = llvm("opt", &["-module-summary", "-preserve-bc-uselistorder", "-o", "-"], assemble(INSTRUCTIONS));
    let header = [0x0B17_C0DE, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = reprint([header.as_flattened(), &bitcode, &[0; 12]].concat()).unwrap();
    // `opt` adds a data layout.
    assert_eq!(wrapped.split_once("target triple").unwrap().1, plain.split_once("target triple").unwrap().1);
    let text = llvm("llvm-dis", &["-preserve-ll-uselistorder"], &bitcode);
    assert_eq!(reprint(text).unwrap(), wrapped);
}

#[test]
fn debug_nodes_read_alike_from_text_and_bitcode() {
    for source in [DEBUG.into(), assemble(DEBUG)] {
        let (module, bodies) = extant_read::read_all(&source).unwrap();
        let ir = bodies[0].view(&module);
        let subprogram = ir.md_debug(ir.function_attachment(MdKind::Dbg).unwrap()).unwrap();
        assert_eq!((ir.di_string(subprogram, DiKey::Name), subprogram.uint(DiKey::ScopeLine)), (&b"f"[..], 6));
        let unit = ir.di_child(subprogram, DiKey::Unit).unwrap();
        let class = ir.md_debug(ir.di_list(unit, DiKey::RetainedTypes)[0]).unwrap();
        let member = ir.md_debug(ir.di_list(class, DiKey::Elements)[0]).unwrap();
        assert_eq!((member.tag().0, member.uint(DiKey::Offset), member.uint(DiKey::Line)), (0x0d, 35, 0));
    }
}

#[test]
fn layout_and_dense_data() {
    let source = br#"target datalayout = "e-p:32:32-i64:64-v128:64:128"
        %outer = type { i8, %inner, <4 x i32>, ptr, i24 }
        %inner = type <{ i8, i64 }>
        @a = global %outer zeroinitializer
        @b = global [2 x i16] [i16 258, i16 -1]"#;
    let (module, _) = extant_read::read(source).unwrap();
    let (ir, [a, b]) = (module.view(), [b"a", b"b"].map(|name| &module[module.find_global(name).unwrap()]));
    assert_eq!((ir.field_offsets(a.value_type), ir.alloc_size(a.value_type)), (&[0, 1, 16, 32, 36][..], 40));
    assert_eq!((ir.store_size(Type::int(24)), ir.abi_align(Type::I128).bytes()), (3, 8));
    assert_eq!(ir.constant(b.as_variable().unwrap().initializer.unwrap()), Some(Const::Data(&[2, 1, 255, 255])));
}
