; Each global lands in the section that llc chooses, with the same symbol.
; RUN: for flags in "" -relocation-model=pic "-function-sections -data-sections"; do \
; RUN:   %llc $flags -filetype=obj %s -o ours.o; llc -mtriple=%triple $flags -filetype=obj %s -o theirs.o; \
; RUN:   for side in ours theirs; do llvm-nm --format=sysv $side.o | grep -v 'FUNC\|^Symbols' | cut -d'|' -f1,3- > $side; \
; RUN:     llvm-readelf -sW $side.o | awk '$4 != "SECTION" && $8 ~ /^[a-z]/ { print $8, $4, $5, $6 }' | grep -v FILE | sort >> $side; done; \
; RUN:   diff ours theirs; done

; RUN: %llc -filetype=obj %s -o - | llvm-readelf -SW --section-groups - | FileCheck %s
; CHECK-DAG: .text.inline PROGBITS {{.*}} AXG
; CHECK-DAG: .rodata.str1.1 PROGBITS {{.*}} 01 AMS
; CHECK-DAG: .rodata.str4.4 PROGBITS {{.*}} 04 AMS
; CHECK-DAG: .rodata.cst8 PROGBITS {{.*}} 08 AM
; CHECK-DAG: .tbss NOBITS {{.*}} WAT
; CHECK-DAG: .bss.kept NOBITS {{.*}} WAR
; CHECK-DAG: my_zeros NOBITS
; CHECK-DAG: about_data PROGBITS {{.*}} WAR
; CHECK-DAG: .GCC.command.line PROGBITS {{.*}} 01 MS
; CHECK-DAG: .init_array.101 INIT_ARRAY
; CHECK-DAG: .note.GNU-stack PROGBITS {{[0-9a-f ]+$}}
; CHECK-DAG: COMDAT group section {{.*}} [inline]
; CHECK-DAG: COMDAT group section {{.*}} [unnamed_group]

$inline = comdat any
$unnamed_group = comdat any

@data = global i32 1
@zeros = global [64 x i8] zeroinitializer
@undefined_contents = global i64 undef
@read_only = constant i32 0
@pointer = constant ptr @data
@string = internal unnamed_addr constant [3 x i8] c"ab\00", align 1
@wide_string = internal unnamed_addr constant [3 x i32] [i32 1, i32 2, i32 0]
@not_a_string = internal unnamed_addr constant [5 x i8] c"a\00bc\00"
@number = internal unnamed_addr constant double 1.5
@thread_data = thread_local global i32 1
@thread_zeros = thread_local global i32 0
@tentative = common global i32 0, align 16
@replaceable = weak global i32 1
@hidden_data = hidden global i32 1
@protected_data = protected global i32 1
@grouped = linkonce_odr global i32 1, comdat($unnamed_group)
@pragma_data = global i32 1 #0
@pragma_zeros = global i32 0 #0
@pragma_constant = constant i32 1 #0
@pragma_pointer = constant ptr @data #0
@pragma_thread = thread_local global i32 1 #0
@pragma_and_name = global i32 1, section "mine" #0
@named = global i32 0, section "mine"
@about = global i32 1, section "about_data", !associated !{ptr @data}
@named_constant = constant i32 0, section "mine"
@kept = internal global i32 0
@inside = alias [64 x i8], getelementptr (i8, ptr @zeros, i64 8)
@optional = extern_weak global i32
@elsewhere = available_externally global i32 5
@users = global [2 x ptr] [ptr @optional, ptr @elsewhere]
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @inline, ptr null }]

define linkonce_odr void @inline() comdat {
  ret void
}

attributes #0 = { "bss-section"="my_zeros" "data-section"="my_data" "rodata-section"="my_constants" "relro-section"="my_pointers" }

!llvm.commandline = !{!0}
!0 = !{!"clang -O2"}
