@ The entry of the test program, and the little that it needs of a library.
	.globl _start, write_out, personality, _Unwind_Resume
	.globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1, __cxa_end_cleanup
	.type _start, %function
	.type write_out, %function
_start:
	bl main
	mov r7, #1 @ exit
	svc #0

@ write_out(text, length)
write_out:
	push {r7, lr}
	mov r2, r1
	mov r1, r0
	mov r0, #1
	mov r7, #4 @ write
	svc #0
	pop {r7, pc}

@ Nothing throws.
	.type _Unwind_Resume, %function
	.type __cxa_end_cleanup, %function
personality:
__aeabi_unwind_cpp_pr0:
__aeabi_unwind_cpp_pr1:
_Unwind_Resume:
__cxa_end_cleanup:
	udf #0
