; With AVX, an internal function takes and returns vectors that the registers of 256 bits do not hold.
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [10 x i8] c"%lx %lx\0A\00\00"
declare i32 @printf(ptr, ...)

define internal fastcc <8 x i64> @widest(<8 x i64> %a, i64 %n, <8 x i64> %b, <8 x i64> %c) noinline #0 {
  %product = mul <8 x i64> %a, %b
  %difference = sub <8 x i64> %product, %c
  %result = insertelement <8 x i64> %difference, i64 %n, i32 2
  ret <8 x i64> %result
}

define internal fastcc <4 x i64> @many(double %first, <4 x i64> %a, <4 x i64> %b, <4 x i64> %c, <4 x i64> %d, <4 x i64> %e, <4 x i64> %f, <4 x i64> %g, <4 x i64> %h, <4 x i64> %i) noinline #0 {
  %product = mul <4 x i64> %a, %g
  %difference = sub <4 x i64> %product, %h
  %result = mul <4 x i64> %difference, %i
  ret <4 x i64> %result
}

define i32 @main() #0 {
  %a = call fastcc <8 x i64> @widest(<8 x i64> <i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8>, i64 99, <8 x i64> <i64 11, i64 13, i64 17, i64 19, i64 23, i64 29, i64 31, i64 37>, <8 x i64> <i64 2, i64 5, i64 8, i64 1, i64 4, i64 7, i64 0, i64 3>)
  %weighted = mul <8 x i64> %a, <i64 1, i64 100, i64 10000, i64 1000000, i64 3, i64 300, i64 30000, i64 3000000>
  %sum = call i64 @llvm.vector.reduce.add(<8 x i64> %weighted)
  %low = shufflevector <8 x i64> %a, <8 x i64> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i64> %a, <8 x i64> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %b = call fastcc <4 x i64> @many(double 1.0, <4 x i64> %low, <4 x i64> %low, <4 x i64> %low, <4 x i64> %low, <4 x i64> %low, <4 x i64> %low, <4 x i64> %high, <4 x i64> <i64 9, i64 6, i64 4, i64 2>, <4 x i64> <i64 1, i64 1000, i64 1000000, i64 77>)
  %other = call i64 @llvm.vector.reduce.add(<4 x i64> %b)
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum, i64 %other)
  ret i32 0
}

attributes #0 = { "target-features"="+avx" }
