; -mtriple=x86_64-linux-gnu => do not fit `llvm.x86.rdtsc`
declare i128 @llvm.x86.rdtsc()
define i128 @f() {
  %time = call i128 @llvm.x86.rdtsc()
  ret i128 %time
}
