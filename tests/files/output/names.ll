; Any name comes through the object and both assemblers intact.
; RUN: %llc -filetype=obj %s -o direct.o && %llc %s -o names.s && %as names.s -o gnu.o && %mc names.s -o llvm.o
; RUN: for object in direct.o gnu.o llvm.o; do llvm-nm --extern-only --format=sysv $object | FileCheck %s; \
; RUN:   %link $object -o program; %run ./program; done

; CHECK-DAG: {{^}}with space |{{.*}}|odd section, a;#{{$}}
; CHECK-DAG: {{^}}quote"back\slash |
; CHECK-DAG: {{^}}1st |
; CHECK-DAG: {{^}}$money |
; CHECK-DAG: {{^}}a+b;c#d//e,f |
; CHECK-DAG: {{^}}größe |
; CHECK-DAG: {{^}}x0 |
; CHECK-DAG: {{^}}unmangled |
; CHECK-DAG: {{^}}call-me |{{.*}}|.text.call-me{{$}}

$"call-me" = comdat any

@"with space" = global i32 1, section "odd section, a;#"
@"quote\22back\5Cslash" = global i32 2
@"1st" = global i32 3
@"$money" = global i32 4
; GNU as for x86-64 cannot put `@GOTPCREL` after a name with a comma.
@"a+b;c#d//e,f" = dso_local global i32 5
@"gr\C3\B6\C3\9Fe" = global i32 6
@.LBB9_1 = internal global i32 7
@x0 = global i32 8
@"\01unmangled" = global i32 9
@"private\0Aname" = private global i32 10
@BB9_1 = private global i32 11
@0 = private global i32 12
@all = constant [12 x ptr] [ptr @"with space", ptr @"quote\22back\5Cslash", ptr @"1st", ptr @"$money",
  ptr @"a+b;c#d//e,f", ptr @"gr\C3\B6\C3\9Fe", ptr @.LBB9_1, ptr @x0, ptr @"\01unmangled", ptr @"private\0Aname",
  ptr @BB9_1, ptr @0]

define linkonce_odr i32 @"call-me"() comdat {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wrong = phi i32 [ 0, %entry ], [ %now_wrong, %loop ]
  %slot = getelementptr ptr, ptr @all, i32 %index
  %pointer = load ptr, ptr %slot
  %value = load i32, ptr %pointer
  %next = add i32 %index, 1
  %difference = xor i32 %value, %next
  %now_wrong = or i32 %wrong, %difference
  %more = icmp ult i32 %next, 12
  br i1 %more, label %loop, label %done
done:
  ret i32 %now_wrong
}

define i32 @s8() {
  %wrong = call i32 @"call-me"()
  ret i32 %wrong
}

define i32 @main() {
  %wrong = call i32 @s8()
  %five = load i32, ptr @"a+b;c#d//e,f"
  %eight = load i32, ptr @x0
  %sum = add i32 %five, %eight
  %difference = xor i32 %sum, 13
  %status = or i32 %wrong, %difference
  ret i32 %status
}
