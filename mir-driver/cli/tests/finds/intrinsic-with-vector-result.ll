; -mtriple=powerpc64le-linux-gnu -mcpu=pwr9 => ppc.tcheck
declare <2 x i64> @llvm.ppc.tcheck()
define <2 x i64> @f() {
  %state = call <2 x i64> @llvm.ppc.tcheck()
  ret <2 x i64> %state
}
