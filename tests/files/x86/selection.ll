; Addresses, folded accesses, reused flags and the ways of calling.
; TARGETS: x86_64
; RUN: %llc -relocation-model=pic %s -o - | FileCheck %s

; CHECK-LABEL: indexed:
; CHECK: addl 12(%rdi,%rsi,4),
define i32 @indexed(ptr %p, i64 %i, i32 %x) nounwind {
  %q = getelementptr i32, ptr %p, i64 %i
  %r = getelementptr i8, ptr %q, i64 12
  %v = load i32, ptr %r
  %s = add i32 %v, %x
  ret i32 %s
}

; CHECK-LABEL: store_in_between:
; CHECK: movl (%rdi), %eax
; CHECK-NEXT: movl $0, (%rsi)
define i32 @store_in_between(ptr %p, ptr %q, i32 %x) nounwind {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %s = add i32 %v, %x
  ret i32 %s
}

; CHECK-LABEL: release:
; CHECK: decq (%rdi)
; CHECK-NEXT: j{{n?}}e
; CHECK: jmpq *eager@GOTPCREL(%rip)
define void @release(ptr %p) nounwind {
  %old = load i64, ptr %p
  %new = add i64 %old, -1
  store i64 %new, ptr %p
  %last = icmp eq i64 %new, 0
  br i1 %last, label %free, label %done
free:
  tail call void @eager(ptr %p)
  ret void
done:
  ret void
}
declare void @eager(ptr) nonlazybind

; CHECK-LABEL: checked:
; CHECK: addq
; CHECK-NEXT: j{{n?}}o
define i64 @checked(i64 %a, i64 %b) nounwind {
  %pair = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %a, i64 %b)
  %overflow = extractvalue { i64, i1 } %pair, 1
  br i1 %overflow, label %fail, label %done
fail:
  call void @llvm.trap()
  unreachable
done:
  %sum = extractvalue { i64, i1 } %pair, 0
  ret i64 %sum
}

; CHECK-LABEL: one_division:
; CHECK: cltd
; CHECK-NEXT: idivl
; CHECK-NOT: idiv
; CHECK: retq
define i32 @one_division(i32 %a, i32 %b) nounwind {
  %q = sdiv i32 %a, %b
  %r = srem i32 %a, %b
  %s = xor i32 %q, %r
  ret i32 %s
}

; CHECK-LABEL: by_feature:
; CHECK: shlxq
; CHECK-NEXT: popcntq
define i64 @by_feature(i64 %a, i64 %b) nounwind "target-cpu"="x86-64-v3" {
  %s = shl i64 %a, %b
  %n = call i64 @llvm.ctpop.i64(i64 %s)
  ret i64 %n
}

; CHECK-LABEL: hands_back_its_result:
; CHECK: movq %rdi, %rax
define void @hands_back_its_result(ptr sret([4 x i64]) %out) nounwind {
  ret void
}

; CHECK-LABEL: counts_vector_arguments:
; CHECK: movl $2, %eax
; CHECK: callq variadic@PLT
define void @counts_vector_arguments(double %x) nounwind {
  call void (i32, ...) @variadic(i32 0, double %x, double %x)
  ret void
}
declare void @variadic(i32, ...)

; CHECK-LABEL: guarded:
; CHECK: movq %fs:40,
define void @guarded() nounwind sspreq {
  ret void
}

; A sum of bytes may be turned round, so the zeros above the loaded one cannot be relied on.
; CHECK-LABEL: byte_sum:
; CHECK: add
; CHECK: movzbl %
define i32 @byte_sum(ptr %p, i32 %dirty) nounwind {
  %a = load i8, ptr %p
  %b = trunc i32 %dirty to i8
  %s = add i8 %a, %b
  %r = zext i8 %s to i32
  ret i32 %r
}
