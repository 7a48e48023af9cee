@ The state is r0 to r12, each in the low half of a word, and at word 32 the flags.
	.arm
	.globl	run_on
	.type	run_on, %function
run_on:
	push	{r0, r4-r11, lr}
	mov	lr, r1
	ldr	r1, [r0, #256]
	msr	APSR_nzcvq, r1
	.irp	n, 1,2,3,4,5,6,7,8,9,10,11,12,0
	ldr	r\n, [r0, #8 * \n]
	.endr
	blx	lr
	ldr	lr, [sp]
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12
	str	r\n, [lr, #8 * \n]
	mov	r\n, #0
	str	r\n, [lr, #8 * \n + 4]
	.endr
	mrs	r1, APSR
	str	r1, [lr, #256]
	pop	{r0, r4-r11, pc}
	.section .note.GNU-stack, "", %progbits
