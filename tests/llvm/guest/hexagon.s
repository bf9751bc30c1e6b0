	.globl _start, system_call
_start:
	r0 = r29
	call start

// The number comes last, on the stack.
system_call:
	r6 = memw(r29 + #0)
	trap0(#1)
	jumpr r31
