; Every kind of global, constant and attribute.
source_filename = "a \22quoted\22 name\\.c"
target triple = "aarch64-unknown-linux-gnu"

module asm ".globl marker"
module asm "marker:"

%0 = type { i8, %later }
%later = type <{ i16, i64 }>
%"no body" = type opaque

$group = comdat any
$"other group" = comdat nodeduplicate

@0 = private unnamed_addr constant %0 { i8 1, %later <{ i16 -2, i64 3 }> }
@text = internal local_unnamed_addr constant [6 x i8] c"a;}\22\FF\00", section ".rodata.str", align 1
@"caf\C3\A9 au lait" = weak_odr hidden global [3 x i16] [i16 1, i16 -1, i16 0], comdat($"other group")
@reals = linkonce protected global [2 x float] [float 1.0, float 0x7FF8000000000000], !custom !0
@huge = dso_local global [4294967296 x i8] zeroinitializer, code_model "large"
@shared = common global i32 0, no_sanitize_address, sanitize_address_dyninit #0
@unknown = extern_weak global %"no body"
@mine = thread_local global i128 170141183460469231731687303715884105727, partition "part"
@theirs = external thread_local(initialexec) externally_initialized global i1
@copy = available_externally addrspace(1) constant bfloat 0xR3F80
@nested = global { [2 x i24], {}, [0 x i32], <2 x i64> } { [2 x i24] [i24 1, i24 undef], {} {}, [0 x i32] zeroinitializer, <2 x i64> splat (i64 -1) }
@relative = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 add nsw (i64 ptrtoint (ptr dso_local_equivalent @group to i64), i64 4) to i32)
]
@addresses = global [5 x ptr] [
  ptr getelementptr inbounds nuw inrange(-8, 16) (i8, ptr @addresses, i64 8),
  ptr getelementptr (%0, ptr @0, i64 1, i32 1),
  ptr inttoptr (i64 4096 to ptr),
  ptr addrspacecast (ptr addrspace(1) @copy to ptr),
  ptr no_cfi @group
]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @group, ptr null }]

@second = weak alias i8, getelementptr (i8, ptr @text, i64 1)
@same = internal unnamed_addr alias void (), ptr @group
@picked = ifunc void (), ptr @1

define linkonce_odr void @group() unnamed_addr #1 section ".text.hot" comdat align 64 gc "shadow-stack" prefix { i32 } { i32 1 } prologue i8 -112 !custom !0 {
  ret void
}

define internal cc 42 ptr @1() {
  ret ptr @group
}

declare !custom !0 preserve_mostcc noalias nonnull align 16 dereferenceable_or_null(8) ptr @allocate(i64 allocalign, i64 noundef, ptr allocptr captures(address_is_null, ret: address, provenance)) #2
declare range(i128 -1, 18446744073709551616) i128 @ranges(i8 range(i8 -128, 5), ptr initializes((0, 4), (8, 12)) captures(none) writable, float nofpclass(nan pinf zero), ptr captures(ret: read_provenance) "key"="value")

attributes #0 = { "bss-section"=".mine" }
attributes #1 = { nounwind uwtable(sync) alignstack=16 memory(read, argmem: readwrite) "frame-pointer"="all" "flag" }
attributes #2 = { allockind("alloc,zeroed") allocsize(1) uwtable vscale_range(1,16) memory(inaccessiblemem: write, errnomem: read) }

!llvm.module.flags = !{!1}
!odd\20name = !{!0}

!0 = !{null, !"text", i1 true, ptr @text, double 2.5, !1}
!1 = !{i32 8, !"PIC Level", i32 2}
