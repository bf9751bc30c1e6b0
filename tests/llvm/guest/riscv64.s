	.globl _start, system_call
_start:
	mv a0, sp
	call start

# The number comes last.
system_call:
	mv a7, a6
	ecall
	ret
