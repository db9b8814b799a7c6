; expand-pseudos
define double @constant_mode() {
  %old = call double @llvm.ppc.setrnd(i32 2)
  ret double %old
}

define double @variable_mode(i32 %mode) {
  %old = call double @llvm.ppc.setrnd(i32 %mode)
  ret double %old
}

define i32 @begin() {
  %has_begun = call i32 @llvm.ppc.tbegin(i32 0)
  ret i32 %has_begun
}

define i32 @check() {
  %field = call i32 @llvm.ppc.tcheck()
  ret i32 %field
}

declare double @llvm.ppc.setrnd(i32)
declare i32 @llvm.ppc.tbegin(i32)
declare i32 @llvm.ppc.tcheck()
