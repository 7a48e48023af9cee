//! Pairs of functions whose relation follows from the language reference.

use extant_prove::Verdict;

use crate::{read, verdict};

const DECLARATIONS: &str = "
declare i8 @llvm.abs.i8(i8, i1)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i8 @llvm.uadd.sat.i8(i8, i8)
declare i8 @llvm.sshl.sat.i8(i8, i8)
declare i8 @llvm.scmp.i8.i8(i8, i8)
declare {i8, i1} @llvm.sadd.with.overflow.i8(i8, i8)
declare i4 @llvm.vector.reduce.add.v2i4(<2 x i4>)
declare void @llvm.assume(i1)";

/// A function of `%x` and `%y` from its instructions, which are parted by `;`. Its result is `%r`. The header may be
/// given before a `{`.
fn function(text: &str) -> String {
    let (header, body) = text.split_once(" { ").unwrap_or(("i8 @f(i8 %x, i8 %y)", text));
    format!("define {header} {{\n{}\nret i8 %r\n}}{DECLARATIONS}", body.replace(';', "\n"))
}

fn refines(before: &str, after: &str) -> bool {
    let ((old, old_bodies), (new, new_bodies)) = (read(&function(before)), read(&function(after)));
    match verdict(old_bodies[0].view(&old), new_bodies[0].view(&new)) {
        Verdict::Proved => true,
        Verdict::Refuted(_) => false,
        other => panic!("`{before}` to `{after}`: {other:?}"),
    }
}

/// The second of each pair refines the first, and not the other way round.
fn assert_strict(pairs: &[(&str, &str)]) {
    for (loose, tight) in pairs {
        assert!(refines(loose, tight), "`{tight}` should refine `{loose}`");
        assert!(!refines(tight, loose), "`{loose}` should not refine `{tight}`");
    }
}

#[test]
fn a_promise_can_be_dropped_but_not_added() {
    let promises = [
        ("%r = add nsw i8 %x, %y", "nsw"),
        ("%r = sub nuw i8 %x, %y", "nuw"),
        ("%r = mul nsw i8 %x, %y", "nsw"),
        ("%r = shl nuw i8 %x, %y", "nuw"),
        ("%r = shl nsw i8 %x, %y", "nsw"),
        ("%r = ashr exact i8 %x, %y", "exact"),
        ("%r = sdiv exact i8 %x, %y", "exact"),
        ("%r = or disjoint i8 %x, %y", "disjoint"),
        ("%t = trunc nuw i8 %x to i4; %r = zext i4 %t to i8", "nuw"),
        ("%t = trunc i8 %x to i4; %r = zext nneg i4 %t to i8", "nneg"),
        ("%c = icmp samesign ult i8 %x, %y; %r = zext i1 %c to i8", "samesign"),
        ("%r = call range(i8 0, 9) i8 @llvm.abs.i8(i8 %x, i1 false)", "range(i8 0, 9)"),
        ("noundef i8 @f(i8 %x) { %r = add i8 %x, 0", "noundef"),
        ("i8 @f(i8 noundef %x) { %r = add i8 1, 0", "noundef"),
        ("i8 @f(i8 range(i8 -3, 3) %x) { %r = add i8 %x, 0", "range(i8 -3, 3)"),
        ("%c = icmp ne i8 %x, 0; call void @llvm.assume(i1 %c); %r = add i8 1, 0", "call void @llvm.assume(i1 %c)"),
    ];
    for (text, promise) in promises {
        assert_strict(&[(text, &text.replace(promise, ""))]);
    }
    assert_strict(&[
        ("%r = call i8 @llvm.abs.i8(i8 %x, i1 true)", "%r = call i8 @llvm.abs.i8(i8 %x, i1 false)"),
        ("%r = call i8 @llvm.ctlz.i8(i8 %x, i1 true)", "%r = call i8 @llvm.ctlz.i8(i8 %x, i1 false)"),
    ]);
}

#[test]
fn poison_undef_and_freeze_are_ordered() {
    assert_strict(&[
        ("%r = add i8 poison, 0", "%r = add i8 undef, 0"),
        ("%r = add i8 undef, 0", "%r = add i8 7, 0"),
        ("%r = add i8 undef, 0", "%r = freeze i8 undef"),
        ("%r = freeze i8 poison", "%r = add i8 7, 0"),
        ("%r = add i8 %x, 0", "%r = freeze i8 %x"),
        ("%u = add i8 undef, 0; %r = sub i8 %u, %u", "%r = add i8 0, 0"),
        ("%a = freeze i8 %x; %b = freeze i8 %x; %r = sub i8 %a, %b", "%a = freeze i8 %x; %r = sub i8 %a, %a"),
        ("%r = mul i8 %x, 0", "%r = add i8 0, 0"),
        ("%r = lshr i8 1, %y", "%c = icmp eq i8 %y, 0; %r = zext i1 %c to i8"),
        (
            "%c = icmp eq i8 %x, 0; %m = sext i1 %c to i8; %r = and i8 %m, %y",
            "%c = icmp eq i8 %x, 0; %r = select i1 %c, i8 %y, i8 0",
        ),
    ]);
}

#[test]
fn undefined_behavior_can_be_removed_but_not_added() {
    assert_strict(&[
        ("%q = udiv i8 1, %y; %r = add i8 %x, 0", "%r = add i8 %x, 0"),
        ("%q = srem i8 %x, -1; %r = add i8 1, 0", "%r = add i8 1, 0"),
        ("br i1 undef, label %a, label %a; a:; %r = add i8 1, 0", "%r = add i8 1, 0"),
        (
            "%c = icmp eq i8 %x, 0; br i1 %c, label %a, label %b; a:; ret i8 %y; b:; %r = add i8 1, 0",
            "%c = icmp eq i8 %x, 0; %r = select i1 %c, i8 %y, i8 1",
        ),
        (
            "switch i8 %x, label %d [i8 1, label %j i8 2, label %a]; d:; unreachable; a:; br label %j;
             j:; %r = phi i8 [3, %0], [6, %a]",
            "%r = mul i8 %x, 3",
        ),
    ]);
}

#[test]
fn intrinsics_and_vectors_equal_their_expansions() {
    let pairs = [
        (
            "%r = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)",
            "%s = add i8 %x, %y; %c = icmp ult i8 %s, %x; %r = select i1 %c, i8 -1, i8 %s",
        ),
        (
            "%r = call i8 @llvm.sshl.sat.i8(i8 %x, i8 7)",
            "%s = ashr i8 %x, 7; %l = xor i8 %s, 127; %c = icmp eq i8 %x, 0; %r = select i1 %c, i8 0, i8 %l",
        ),
        (
            "%r = call i8 @llvm.scmp.i8.i8(i8 %x, i8 0)",
            "%s = ashr i8 %x, 7; %c = icmp ne i8 %x, 0; %n = zext i1 %c to i8; %r = or i8 %s, %n",
        ),
        (
            "%p = call {i8, i1} @llvm.sadd.with.overflow.i8(i8 %x, i8 100); %o = extractvalue {i8, i1} %p, 1;
             %r = zext i1 %o to i8",
            "%o = icmp sgt i8 %x, 27; %r = zext i1 %o to i8",
        ),
        (
            "%v = bitcast i8 %x to <2 x i4>; %w = shufflevector <2 x i4> %v, <2 x i4> <i4 0, i4 1>, <2 x i32> <i32 1, i32 3>;
             %r = bitcast <2 x i4> %w to i8",
            "%h = lshr i8 %x, 4; %r = or i8 %h, 16",
        ),
        (
            "%t = trunc i8 %x to i4; %v = insertelement <2 x i4> splat (i4 3), i4 %t, i8 1;
             %s = call i4 @llvm.vector.reduce.add.v2i4(<2 x i4> %v); %r = zext i4 %s to i8",
            "%s = add i8 %x, 3; %r = and i8 %s, 15",
        ),
        ("%r = extractelement <2 x i8> <i8 64, i8 -128>, i8 %x", "%r = shl nuw i8 64, %x"),
        (
            "%w = zext i8 %x to i200; %m = or i200 %w, 36893488147419103232; %s = lshr i200 %m, 60; %r = trunc i200 %s to i8",
            "%z = and i8 %x, 0; %r = or i8 %z, 32",
        ),
    ];
    for (a, b) in pairs {
        assert!(refines(a, b) && refines(b, a), "`{a}` should equal `{b}`");
    }
}
