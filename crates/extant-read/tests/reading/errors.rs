//! Each fault gets its own message, at its own place. In the inputs, `«` marks where the error must point.

use crate::{DEBUG, INSTRUCTIONS, assemble, reprint};

fn assert_fails(marked: &str, message: &str) {
    let (place, source) = (marked.find('«').unwrap(), marked.replace('«', ""));
    let Err(error) = reprint(&source) else { panic!("accepted: {source}") };
    assert!(
        error.message().contains(message) && error.pos().0 as usize == place,
        "{marked}\n{}",
        error.render("input", source.as_bytes())
    );
}

fn assert_bodies_fail(cases: &[(&str, &str)]) {
    for (body, message) in cases {
        assert_fails(
            &format!("define void @f(i32 %x, ptr %p, <2 x i8> %v) personality ptr @f {{\n{body}\n}}"),
            message,
        );
    }
}

#[test]
fn an_error_shows_its_line_and_a_caret() {
    let source = "define void @f() {\r\n  ret i32 %é\r\n}\r\n";
    let shown = reprint(source).unwrap_err().render("f.ll", source.as_bytes());
    let expected =
        "error: expected a value of type 'i32', found '%'\n --> f.ll:2:11\n  |\n2 |   ret i32 %é\n  |           ^";
    assert_eq!(shown, expected);
}

#[test]
fn faults_outside_functions() {
    for (source, message) in [
        ("«int main() {}", "expected a top-level entity, found 'int'"),
        ("@a = global i8 0 «junk", "expected a top-level entity"),
        ("@a = global i8 0 «@a = global i8 1", "@a is defined twice"),
        ("@a = global ptr «@b", "@b is not defined"),
        ("@a = global «%t zeroinitializer", "%t is not defined"),
        ("«%t = type { [1 x %t] }", "contains itself"),
        ("@a = global [2 x i8] «[i8 1]", "cannot have type '[2 x i8]'"),
        ("@a = global [2 x i8] «[i8 1, i16 2]", "member 1: expected a value of type 'i8'"),
        ("@a = global [2 x float] [float 1.0, float «0.1]", "not exactly a value of type 'float'"),
        ("@a = global float «0.1", "not exactly a value of type 'float'"),
        ("@a = global i8 0, align «3", "power of two"),
        ("@a = global i8 0, «comdat", "$a is not defined"),
        ("; ModuleID = 'cut'\ndeclare void @f() «#3", "attributes #3 are not defined"),
        ("!0 = !{«!1}", "!1 is not defined"),
        ("!0 = !DIFile(«colour: 1)", "a field of debug information"),
        ("target datalayout = «\"e-q\"", "invalid item 'q'"),
        ("«@a = alias i8, ptr @b @b = alias i8, ptr @a", "an alias of itself"),
        ("declare internal void «@f()", "a declaration cannot be 'internal'"),
        ("declare void «@f(ptr zeroext)", "'zeroext' does not apply to 'ptr'"),
        ("@a = global ptr blockaddress(@f, «%b) define void @f() { ret void }", "%b is not defined"),
        ("@a = global <«vscale x 1 x i8> poison", "scalable vectors are not supported"),
    ] {
        assert_fails(source, message);
    }
}

#[test]
fn faults_of_syntax_and_names() {
    assert_bodies_fail(&[
        ("%y = «frobnicate i32 %x", "expected an instruction"),
        ("%y = add i64 «%x, 1", "expected a value of type 'i64', but this has type 'i32'"),
        ("%y = add i8 «%z, 1 %z = add i32 1, 1 ret void", "but this has type 'i32'"),
        ("br label «%nowhere", "%nowhere is not defined"),
        ("«%x = add i32 1, 1", "%x is defined twice"),
        ("%5 = add i32 1, 1 «%4 = add i32 1, 1", "at least 6"),
        ("«%y = store i32 %x, ptr %p", "cannot have a name"),
        ("%y = «cleanuppad within none []", "Windows exceptions"),
    ]);
}

#[test]
fn faults_of_type() {
    assert_bodies_fail(&[
        ("«%y = fadd i32 %x, %x ret void", "needs floats"),
        ("«%y = zext i32 %x to i32 ret void", "cannot convert 'i32' to 'i32'"),
        ("«%y = getelementptr {i8}, ptr %p, i32 0, i32 1 ret void", "a field of '{ i8 }'"),
        ("«%y = shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 4> ret void", "every lane under 4"),
        ("«%y = load atomic i32, ptr %p release, align 4 ret void", "cannot be 'release'"),
        ("«%y = load i8, ptr %p, !range !{i32 0, i32 1} ret void", "!range"),
        ("«ret i32 %x", "returns 'void', not 'i32'"),
        ("«switch i32 %x, label %a [i32 1, label %a i32 1, label %a] a: ret void", "a case appears twice"),
        ("«call void (i32) %p() ret void", "passes 0 arguments"),
        ("«%y = call i8 @llvm.bswap.i8(i8 1) ret void", "'llvm.bswap' cannot have type 'i8 (i8)'"),
        (
            "%b = trunc i32 %x to i1 «%y = call i32 @llvm.abs.i32(i32 1, i1 %b) ret void",
            "argument 2 must be a constant",
        ),
        ("«call void @llvm.va_start.p0(ptr %p) ret void", "needs a variadic function"),
        ("«call void asm \"\", \"r\"() ret void", "have 1 inputs, but it takes 0"),
        ("«musttail call void %p() ret void", "the caller's parameter types"),
        ("«musttail call void %p(i32 0, ptr %p, <2 x i8> %v) unreachable", "followed by a 'ret'"),
    ]);
}

#[test]
fn faults_of_control_flow() {
    assert_bodies_fail(&[
        ("«%y = add i32 %y, 1 ret void", "does not dominate"),
        (
            "br i1 true, label %a, label %b a: %y = add i32 1, 1 br label %b b: «store i32 %y, ptr %p ret void",
            "does not dominate",
        ),
        ("a: «br label %a", "the entry block cannot be a target"),
        ("br label %a a: «%y = phi i32 [0, %a] ret void", "not a predecessor"),
        ("br i1 true, label %a, label %a a: «%y = phi i32 [0, %0] ret void", "one input for each edge"),
        (
            "br i1 true, label %a, label %a a: «%y = phi i32 [0, %0], [1, %0] ret void",
            "different inputs from one block",
        ),
        ("br label %a a: fence acquire «%y = phi i32 [0, %0] ret void", "only phis may come before it"),
        ("«invoke void %p() to label %a unwind label %b a: ret void b: ret void", "must start with a landingpad"),
        ("br label %a a: «%y = landingpad i8 cleanup ret void", "only unwinding"),
        (
            "%y = invoke i8 %p() to label %a unwind label %b b: landingpad i8 cleanup br label %a a: «store i8 %y, ptr %p ret void",
            "does not dominate",
        ),
    ]);
}

#[test]
fn limits() {
    assert_fails("@a = external global «i65537", "from 1 to 65536 bits");
    assert_fails("@a = external global «<16385 x i8>", "from 1 to 16384 lanes");
    assert_fails("«@a = global <16384 x i33> splat (i33 1)", "over the limit of 65536 bytes");
    assert_fails("define void «@f() align 4194304 { ret void }", "over the limit of 2097152 bytes");
    let flags = format!("!llvm.module.flags = !{{{}}} !0 = !{{}}", ["!0"; 1001].join(","));
    assert!(reprint(flags).unwrap_err().message().contains("1000 flags"));
    assert_fails("«@a = global [18446744073709551615 x i64] zeroinitializer", "over the limit");
    assert_bodies_fail(&[("«store [4294967295 x {}] poison, ptr %p ret void", "over the limit")]);
    let doubling: String = (1..100).map(|n| format!("%t{n} = type [1 x {{ %t{0}, %t{0} }}]\n", n - 1)).collect();
    assert!(reprint(format!("%t0 = type i8 {doubling}")).unwrap_err().message().contains("4194304 parts"));
    let nest =
        |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(100_000), close.repeat(100_000));
    let chain: String = (0..1000).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    for deep in [
        format!("@a = external global {}", nest("[1 x ", "i8", "]")),
        format!("@a = global i8 {}", nest("add (i8 1, i8 ", "1", ")")),
        format!("!0 = {}", nest("!{", "", "}")),
        chain + "%t1000 = type {}",
    ] {
        assert!(reprint(deep).unwrap_err().message().contains("over the limit of 256 levels"));
    }
}

#[test]
fn cycles_in_debug_information_are_refused() {
    let cyclic = DEBUG.replace("!DILocation(line: 9, scope: !20)", "!DILocation(line: 9, scope: !20, inlinedAt: !26)");
    assert!(reprint(cyclic).unwrap_err().message().contains("contains itself"));
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let text = INSTRUCTIONS.trim_end();
    for length in text.find("@targets").unwrap() + 1..text.len() {
        assert!(reprint(&text[..length]).is_err(), "accepted the first {length} bytes of the text");
    }
    let bitcode = assemble(INSTRUCTIONS);
    for length in 1..bitcode.len() {
        assert!(reprint(&bitcode[..length]).is_err(), "accepted the first {length} bytes of the bitcode");
    }
}
