// The state is x0 to x29, two unused words, the flags, an unused word, and v0 to v31.
	.globl	run_on
run_on:
	sub	sp, sp, #176
	.irp	n, 19,20,21,22,23,24,25,26,27,28,29,30
	str	x\n, [sp, #8 * (\n - 19)]
	.endr
	.irp	n, 8,9,10,11,12,13,14,15
	str	d\n, [sp, #8 * (\n + 4)]
	.endr
	str	x0, [sp, #160]
	mov	x30, x1
	ldr	x1, [x0, #256]
	msr	nzcv, x1
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	ldr	q\n, [x0, #272 + 16 * \n]
	.endr
	.irp	n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,0
	ldr	x\n, [x0, #8 * \n]
	.endr
	blr	x30
	ldr	x30, [sp, #160]
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	str	x\n, [x30, #8 * \n]
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	str	q\n, [x30, #272 + 16 * \n]
	.endr
	mrs	x1, nzcv
	str	x1, [x30, #256]
	.irp	n, 19,20,21,22,23,24,25,26,27,28,29,30
	ldr	x\n, [sp, #8 * (\n - 19)]
	.endr
	.irp	n, 8,9,10,11,12,13,14,15
	ldr	d\n, [sp, #8 * (\n + 4)]
	.endr
	add	sp, sp, #176
	ret
	.section .note.GNU-stack, "", @progbits
