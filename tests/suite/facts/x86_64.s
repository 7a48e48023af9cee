# The state is the 16 general registers by their numbers, the carry, zero and sign flags, an unused word,
# and ymm0 to ymm15.
	.set	CARRY_ZERO_AND_SIGN, 0xc1

	.macro	each_general do
	.set	place, 0
	.irp	name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
	.if	place != 8 * 4 && place != 8 * 7
	\do	%\name
	.endif
	.set	place, place + 8
	.endr
	.endm

	.macro	load register
	mov	place(%rdi), \register
	.endm

	.macro	store register
	mov	\register, place(%rdi)
	.endm

	.globl	run_on
run_on:
	.irp	name, rbx,rbp,r12,r13,r14,r15,rdi,rsi
	push	%\name
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	vmovups	144 + 32 * \n(%rdi), %ymm\n
	.endr
	mov	128(%rdi), %rax
	and	$CARRY_ZERO_AND_SIGN, %eax
	push	%rax
	popf
	each_general load
	mov	56(%rdi), %rdi
	call	*(%rsp)
	xchg	%rdi, 8(%rsp)
	each_general store
	pushf
	pop	%rax
	and	$CARRY_ZERO_AND_SIGN, %eax
	mov	%rax, 128(%rdi)
	pop	%rax
	pop	56(%rdi)
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	vmovups	%ymm\n, 144 + 32 * \n(%rdi)
	.endr
	.irp	name, r15,r14,r13,r12,rbp,rbx
	pop	%\name
	.endr
	vzeroupper
	ret
	.section .note.GNU-stack, "", @progbits
