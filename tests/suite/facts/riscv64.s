# The state is x0 to x31, of which the first five are unused, and f0 to f31.
	.globl	run_on
run_on:
	addi	sp, sp, -208
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11
	sd	s\n, 8 * \n(sp)
	fsd	fs\n, 96 + 8 * \n(sp)
	.endr
	sd	ra, 192(sp)
	sd	a0, 200(sp)
	mv	ra, a1
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	fld	f\n, 256 + 8 * \n(a0)
	.endr
	.irp	n, 5,6,7,8,9,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,10
	ld	x\n, 8 * \n(a0)
	.endr
	jalr	ra
	ld	ra, 200(sp)
	.irp	n, 5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	sd	x\n, 8 * \n(ra)
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	fsd	f\n, 256 + 8 * \n(ra)
	.endr
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11
	ld	s\n, 8 * \n(sp)
	fld	fs\n, 96 + 8 * \n(sp)
	.endr
	ld	ra, 192(sp)
	addi	sp, sp, 208
	ret
	.section .note.GNU-stack, "", @progbits
