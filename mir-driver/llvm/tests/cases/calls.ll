; Signatures, attributes, intrinsics, inline assembly and source lines.
declare signext i8 @narrow(i1 zeroext, ptr byval([3 x i64]) align 16)
declare i32 @printf(ptr, ...) nonlazybind
declare i32 @setjmp(ptr) returns_twice
declare void @fail() cold noreturn
declare <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16>, <8 x i16>) memory(none)

define internal fastcc void @signatures(ptr sret(i128) %out, [2 x double] %pair, ...) #0 !dbg !3 {
  %a = call i8 @narrow(i1 true, ptr %out), !dbg !4
  %b = tail call i32 (ptr, ...) @printf(ptr null, [2 x double] %pair, i8 %a)
  call i32 @setjmp(ptr %out)
  call void @fail()
  unreachable
}

define i32 @intrinsics(i32 %x, double %d, ptr %p, <8 x i16> %v) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  %rotated = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 3)
  %zeros = call i32 @llvm.ctlz.i32(i32 %rotated, i1 true)
  %sum = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %zeros, i32 1)
  %sine = call nnan double @llvm.sin.f64(double %d)
  call void @llvm.memcpy.p0.p0.i32(ptr align 8 %p, ptr align 2 %p, i32 24, i1 false)
  %products = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %v, <8 x i16> splat (i16 -2))
  %mixed = shufflevector <4 x i32> %products, <4 x i32> poison, <2 x i32> <i32 3, i32 poison>
  %old = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 4, <2 x i1> <i1 false, i1 true>, <2 x i32> %mixed)
  %total = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %old)
  %order = call i32 @llvm.ucmp.i32.i32(i32 %total, i32 %x)
  %hidden = call i32 asm sideeffect "op $0, $1", "=&r,=*m,0,~{memory}"(ptr elementtype(i64) %p, i32 %order)
  ret i32 %hidden
}

define void @protected() sspstrong {
  %text = alloca [2 x i8]
  %escapes = alloca i32
  call i32 @setjmp(ptr %escapes)
  ret void
}

attributes #0 = { noinline optnone "frame-pointer"="all" "probe-stack"="inline-asm" "target-cpu"="x86-64" }

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIE Level", i32 2}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "a, (front) end", emissionKind: FullDebug)
!2 = !DIFile(filename: "calls.c", directory: "/source")
!3 = distinct !DISubprogram(name: "signatures", scope: !2, file: !2, line: 10, unit: !1)
!4 = !DILocation(line: 12, column: 5, scope: !3)
