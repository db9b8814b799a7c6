// Windows' convention keeps xmm6, which the platform's does not, so this frame saves it.
void outside(void);

__attribute__((ms_abi, force_align_arg_pointer)) void realigned(void) {
  outside();
}
