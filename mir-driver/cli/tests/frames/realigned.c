// Windows' convention keeps xmm6, which the platform's does not. So a debugger must find it in the realigned frame.
__attribute__((noinline)) void stop(void) {
  __asm__ volatile("xorps %%xmm6, %%xmm6; int3" ::: "xmm6");
}

__attribute__((ms_abi, force_align_arg_pointer, noinline)) void realigned(void) {
  stop();
  __asm__ volatile("");
}

int main(void) {
  __asm__ volatile("movq %0, %%xmm6" ::"r"(1234l) : "xmm6");
  realigned();
}
