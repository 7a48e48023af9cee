; Every instruction, with each of its options.
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, [2 x i64] }

@type_info = external constant ptr
@targets = internal constant [2 x ptr] [ptr blockaddress(@computed, %left), ptr blockaddress(@computed, %1)]

declare i32 @personality(...)
declare i32 @printf(ptr, ...)
declare void @take(ptr sret(%pair) align 8, ptr byval(%pair), i8 signext, i1 zeroext)

define i64 @integers(i32 %a, i32 %b, i100 %wide) {
  %1 = add nuw nsw i32 %a, -1
  %2 = sub nsw i32 %1, 2147483647
  %3 = mul nuw i32 %2, -2147483648
  %4 = udiv exact i32 %3, 4194304
  %5 = sdiv i32 %4, -4194305
  %6 = urem i32 %5, 4194303
  %7 = srem i32 %6, -4194304
  %8 = shl nuw i32 %7, %b
  %9 = lshr exact i32 %8, 1
  %10 = ashr i32 %9, 1
  %11 = and i32 %10, undef
  %12 = or disjoint i32 %11, poison
  %13 = xor i100 %wide, -633825300114114700748351602688
  %14 = trunc nuw nsw i100 %13 to i8
  %15 = sext i8 %14 to i32
  %16 = icmp samesign ult i32 %15, %12
  %17 = select i1 %16, i32 %a, i32 0, !prof !0, !unpredictable !1
  %18 = freeze i32 %17
  %19 = zext nneg i32 %18 to i64
  %20 = add i64 %19, -9223372036854775808
  ret i64 %20
}

define double @floats(float %a, double %b, i32 %n) {
  %1 = fadd fast float %a, 0x7FF4000000000000
  %2 = fsub nnan ninf float %1, -0.0
  %3 = fmul nsz arcp float %2, 1.5e3
  %4 = fdiv contract afn reassoc float %3, 0x36A0000000000000
  %5 = fpext nnan float %4 to double
  %6 = frem double %5, 0.7
  %7 = fneg nsz double %6
  %8 = fcmp nnan ueq double %7, 0x7FF0000000000000
  %9 = uitofp nneg i32 %n to double
  %10 = select nsz i1 %8, double %9, double 1.0e-300
  %11 = fptrunc double %10 to half
  %12 = fadd half %11, 1.0
  %13 = fptoui half %12 to i8
  %14 = sitofp i8 %13 to x86_fp80
  %15 = fadd x86_fp80 %14, 0xKBFFF8000000000000001
  %16 = fpext x86_fp80 %15 to fp128
  %17 = fadd fp128 %16, 0xL00000000000000013FFF000000000000
  %18 = fptosi fp128 %17 to i64
  %19 = bitcast i64 %18 to double
  %20 = call nnan double @llvm.fabs.f64(double %19)
  ret double %20
}

define <2 x ptr> @vectors(<4 x i32> %v, ptr %p, i64 %lane) {
  %1 = extractelement <4 x i32> %v, i64 %lane
  %2 = insertelement <4 x i32> <i32 1, i32 poison, i32 3, i32 undef>, i32 %1, i8 1
  %3 = shufflevector <4 x i32> %2, <4 x i32> splat (i32 7), <2 x i32> <i32 7, i32 undef>
  %4 = shufflevector <2 x i32> %3, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  %5 = icmp eq <2 x i32> %4, <i32 5, i32 -6>
  %6 = getelementptr %pair, ptr %p, <2 x i32> %4, i32 1, <2 x i64> splat (i64 1)
  %7 = select <2 x i1> %5, <2 x ptr> %6, <2 x ptr> <ptr @type_info, ptr @type_info>
  store <2 x float> <float 1.0, float 2.0>, ptr %p
  store <3 x i1> <i1 true, i1 false, i1 true>, ptr %p
  ret <2 x ptr> %7
}

define %pair @memory(ptr %p, i64 %count, ...) {
  %fixed = alloca %pair
  %many = alloca i8, i64 %count, align 64
  %far = addrspacecast ptr %p to ptr addrspace(256)
  %whole = load volatile %pair, ptr addrspace(256) %far, align 1
  %field = getelementptr inbounds nuw %pair, ptr %fixed, i64 0, i32 1, i64 1
  %byte = getelementptr nusw i8, ptr %many, i64 -1
  %member = extractvalue %pair %whole, 1, 0
  %changed = insertvalue %pair %whole, i64 %member, 1, 1
  %number = ptrtoint ptr %field to i64
  %address = inttoptr i64 %number to ptr
  %flag = load atomic i8, ptr %byte syncscope("singlethread") acquire, align 1, !range !2, !noundef !1
  store atomic volatile i64 %number, ptr %address seq_cst, align 8
  fence syncscope("singlethread") acq_rel
  %old = cmpxchg weak volatile ptr %p, i64 0, i64 %number release monotonic
  %sum = atomicrmw volatile umax ptr %p, i32 1 monotonic, align 16
  %real = atomicrmw fminimum ptr %p, float 1.0 seq_cst
  %next = va_arg ptr %p, i32
  call void @take(ptr sret(%pair) align 8 %fixed, ptr byval(%pair) %p, i8 signext %flag, i1 zeroext true)
  %printed = notail call i32 (ptr, ...) @printf(ptr null, double 1.0, i32 %next) cold [ "first"(i32 1, ptr %p), "second"() ]
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  ret %pair %changed
}

define i32 @control(i32 %x) personality ptr @personality {
entry:
  br label %"loop head"
later:
  %early = add i32 %got, 1
  %half = trunc i32 %got to i16
  br i1 undef, label %"loop head", label %done, !llvm.loop !6
"loop head":
  %n = phi i32 [ %x, %entry ], [ %early, %later ]
  %got = invoke fastcc i32 @control(i32 %n) to label %choose unwind label %pad
choose:
  switch i32 %got, label %later [ i32 0, label %done  i32 100000000, label %done ]
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @type_info filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
done:
  %result = phi nsz float [ 0.0, %choose ], [ 0.0, %choose ], [ 1.0, %later ]
  %out = callbr i32 asm sideeffect alignstack inteldialect "jmp ${2:l}\0A", "=r,r,!i,~{memory}"(i32 %x)
          to label %leave [label %never]
leave:
  %tail = musttail call i32 @control(i32 %out)
  ret i32 %tail
never:
  unreachable
}

define ptr @elsewhere() {
  ret ptr blockaddress(@computed, %right)
}

define void @computed(ptr %where) {
  indirectbr ptr %where, [label %left, label %1, label %right]
left:
  ret void
1:
  ret void
right:
  ret void
}

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!1 = !{}
!2 = !{i8 0, i8 2}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
!6 = distinct !{!6, !{!"llvm.loop.mustprogress"}}
