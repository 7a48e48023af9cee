//! Pairs of functions with memory, calls and loops.

use extant_prove::Verdict;

use crate::{read, verdict};

const DECLARATIONS: &str = "
@a = global [4 x i8] zeroinitializer
@b = global i8 0
@table = constant [3 x i8] [i8 1, i8 3, i8 5]
declare void @any()
declare void @other()
declare void @take(ptr)
declare void @borrow(ptr captures(none))
declare void @read() memory(read)
declare void @ends() nounwind willreturn
declare i8 @get(i8)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.end.p0(ptr)
!0 = !{!\"root\"}
!1 = !{!\"one\", !0, i64 0}
!2 = !{!\"two\", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{i8 0, i8 2}";

/// Compares two functions, from their instructions, which are parted by `;`.
fn compare(before: &str, after: &str) -> Verdict {
    let function = |body: &str| {
        let header = "i8 @f(ptr noundef %p, ptr noundef %q, i8 noundef %x)";
        read(&format!("define {header} {{\n{}\n}}{DECLARATIONS}", body.replace(';', "\n")))
    };
    let (old, new) = (function(before), function(after));
    verdict(old.1[0].view(&old.0), new.1[0].view(&new.0))
}

/// Each row has a function, what becomes of it, and a change to both that makes that wrong.
fn assert_needs(rows: &[(&str, &str, [&str; 2])], expected: &Verdict) {
    for &(before, after, [right, wrong]) in rows {
        assert_eq!(&compare(before, after), expected, "`{before}` to `{after}`");
        let [before, after] = [before, after].map(|text| text.replace(right, wrong));
        let verdict = compare(&before, &after);
        assert!(matches!(verdict, Verdict::Refuted(_)), "`{before}` to `{after}`: {verdict:?}");
    }
}

#[test]
fn a_value_is_forwarded_only_past_what_cannot_change_it() {
    let rows = [
        ("", "store i8 2, ptr @b", "@a", ["@b", "%q"]),
        ("%n = getelementptr i8, ptr %p, i64 1;", "store i16 2, ptr %n, align 1", "%p", ["i64 1", "i64 -1"]),
        ("", "call void @read()", "%p", ["@read", "@any"]),
        ("%s = alloca i8; call void @borrow(ptr %s);", "call void @any()", "%s", ["@borrow", "@take"]),
        ("%s = alloca i8; store ptr %q, ptr %p;", "call void @any()", "%s", ["ptr %q", "ptr %s"]),
        ("", "store i8 2, ptr %q, !tbaa !4", "%p, !tbaa !3", ["!4", "!3"]),
        ("", "call void @llvm.memset.p0.i64(ptr @a, i8 0, i64 4, i1 false)", "@b", ["@b", "%p"]),
    ];
    for (start, between, place, change) in rows {
        let common = format!("{start} store i8 %x, ptr {place}; {between};");
        let (before, after) = (format!("{common} %r = load i8, ptr {place}; ret i8 %r"), format!("{common} ret i8 %x"));
        assert_needs(&[(&before, &after, change)], &Verdict::Proved);
    }
}

#[test]
fn stores_and_calls_are_seen_in_order() {
    let rows = [
        (
            "store i8 1, ptr %p; store i8 2, ptr %p; ret i8 0",
            "store i8 2, ptr %p; ret i8 0",
            ["1, ptr %p", "1, ptr %q"],
        ),
        (
            "store i8 1, ptr %p; store i8 2, ptr %p; ret i8 0",
            "store i8 2, ptr %p; ret i8 0",
            ["e i8 1", "e volatile i8 1"],
        ),
        (
            "%s = alloca i8; store i8 1, ptr %s; call void @take(ptr %p); ret i8 0",
            "%s = alloca i8; call void @take(ptr %p); ret i8 0",
            ["(ptr %p)", "(ptr %s)"],
        ),
        (
            "call void @any(); call void @other(); ret i8 0",
            "call void @any(); call void @other( ); ret i8 0",
            ["@other( )", "@any()"],
        ),
        (
            "%y = add i8 %x, %x; %r = call i8 @get(i8 %y); ret i8 %r",
            "%y = shl i8 %x, 1; %r = call i8 @get(i8 %y); ret i8 %r",
            ["%x, 1", "%x, 2"],
        ),
        (
            "%s = alloca i8; call void @take(ptr %s); call void @any(); ret i8 0",
            "%t = alloca i8; call void @take(ptr %t); call void @any( ); ret i8 0",
            ["@any( )", "@llvm.lifetime.end.p0(ptr %t); call void @any()"],
        ),
        (
            "store i16 513, ptr %p, align 1; ret i8 0",
            "store i8 1, ptr %p; %n = getelementptr i8, ptr %p, i64 1; store i8 2, ptr %n; ret i8 0",
            ["513", "258"],
        ),
        (
            "call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false); ret i8 0",
            "%v = load i16, ptr %q, align 1; store i16 %v, ptr %p, align 1; ret i8 0",
            ["%p, align 1", "%p, align 2"],
        ),
        (
            "call void @llvm.memmove.p0.p0.i64(ptr @a, ptr @table, i64 2, i1 false); ret i8 0",
            "call void @llvm.memcpy.p0.p0.i64(ptr @a, ptr @table, i64 2, i1 false); ret i8 0",
            ["@table", "%p"],
        ),
    ];
    assert_needs(&rows, &Verdict::Proved);
}

#[test]
fn no_fault_is_invented() {
    let rows = [
        ("%r = load i8, ptr %p; ret i8 %r", "%r = load i8, ptr %p; %u = load i8, ptr @b; ret i8 %r", ["@b", "%q"]),
        ("%r = load i8, ptr %p; ret i8 %r", "%r = load i8, ptr %p ; ret i8 %r", ["%p ;", "%p; store i8 %r, ptr %p;"]),
        ("%r = load i8, ptr %p; ret i8 %r", "%r = load i8, ptr %p ; ret i8 %r", ["%p ;", "%p, !range !5;"]),
        (
            "call void @ends(); %r = udiv i8 1, %x; ret i8 %r",
            "%r = udiv i8 1, %x; call void @ends(); ret i8 %r",
            ["@ends", "@any"],
        ),
        (
            "%i = urem i8 %x, 3; %d = shl i8 %i, 1; %r = or i8 %d, 1; ret i8 %r",
            "%i = urem i8 %x, 3; %e = getelementptr i8, ptr @table, i8 %i; %r = load i8, ptr %e; ret i8 %r",
            ["%x, 3", "%x, 4"],
        ),
    ];
    assert_needs(&rows, &Verdict::Proved);
}

/// Counts up to `limit`, and gives `result`.
fn count(limit: &str, result: &str) -> String {
    format!(
        "br label %l; l:; %i = phi i8 [0, %0], [%n, %l]; %n = add i8 %i, 1; %c = icmp eq i8 %i, {limit};
         br i1 %c, label %e, label %l; e:; {result}"
    )
}

#[test]
fn a_bounded_answer_is_no_proof() {
    let open = count("%x", "ret i8 %i");
    assert_needs(&[(&open, "%r = and i8 %x, 255; ret i8 %r", ["255", "253"])], &Verdict::Bounded);
    // This is wrong, but only after more trips than the bound.
    assert_eq!(compare(&open, "%r = and i8 %x, 3; ret i8 %r"), Verdict::Bounded);
    assert_needs(&[(&count("100", "ret i8 %n"), "ret i8 101", ["101", "100"])], &Verdict::Proved);
    assert!(matches!(compare(&count("2", "ret i8 0"), "br label %l; l:; br label %l"), Verdict::Undecided(_)));
}

#[test]
fn a_loose_model_gives_no_counterexample() {
    let float =
        |operation| format!("%f = uitofp i8 %x to float; %g = {operation}; %r = fptoui float %g to i8; ret i8 %r");
    assert_eq!(compare(&float("fadd float %f, 1.0"), &float("fadd float 1.0, %f")), Verdict::Proved);
    assert!(matches!(compare(&float("fmul float %f, 2.0"), &float("fadd float %f, %f")), Verdict::Undecided(_)));
    let element = |flag| format!("%e = getelementptr {flag} i8, ptr %p, i64 9; call void @take(ptr %e); ret i8 0");
    assert_eq!(compare(&element("inbounds"), &element("")), Verdict::Proved);
    assert!(matches!(compare(&element(""), &element("inbounds")), Verdict::Undecided(_)));
}
