; Each kind of record that clang seldom writes.
source_filename = "records"
target datalayout = "e-i64:64-i128:128-f80:128"
module asm "nop"

$group = comdat any
$kept = comdat nodeduplicate
%pair = type { i8, [2 x i16] }
%hidden = type opaque

@0 = private unnamed_addr constant [3 x i8] c"a\00b"
@words = weak_odr hidden global [4 x i16] [i16 1, i16 0, i16 -2, i16 3], comdat($group), align 64
@reals = internal global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH8001, bfloat 0xR3F80,
  float -0.0, double 1.5, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000014000000000000002,
  ppc_fp128 0xM3FF00000000000003C90000000000000 }
@wide = protected global <{ i1, i128, i200, i64 }> <{ i1 true, i128 -2, i200 18446744073709551616, i64 -9223372036854775808 }>
@lanes = global { <2 x ptr>, <3 x i4>, <2 x float> } { <2 x ptr> <ptr @0, ptr null>, <3 x i4> <i4 1, i4 poison, i4 -3>,
  <2 x float> <float 1.0, float 2.0> }, section "lanes", comdat($kept), !associated !0
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @words to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@inner = constant [2 x ptr] [ptr getelementptr inbounds inrange(-2, 4) (%pair, ptr @words, i32 1, i32 1, i64 1),
  ptr dso_local_equivalent @flow]
@labels = constant [1 x ptr] [ptr blockaddress(@flow, %far)]
@local = thread_local(initialexec) global i32 7
@shared = common global i64 0
@absent = extern_weak hidden global %hidden
@placed = externally_initialized constant i8 1 #1
@llvm.used = appending global [1 x ptr] [ptr @reals], section "llvm.metadata"
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @1, ptr @words }]
@second = weak alias i16, getelementptr (i8, ptr @words, i64 2)
@chosen = ifunc void (), ptr @choose

declare i32 @personality(...)
declare signext i8 @many(ptr nest, ptr byval(%pair) align 8, i128 range(i128 1, 5), ptr initializes((0, 4), (8, 9)), ...)
declare noalias ptr @allocate(i64, i64) allocsize(0, 1) memory(argmem: read, inaccessiblemem: readwrite)
declare void @noisy() "dontcall-warn"="say \22no\22 \5C"
declare void @fills(ptr sret(%pair) alignstack(16))

define internal preserve_mostcc void @1() #0 !associated !0 !func_sanitize !1 {
  call void @noisy()
  %p = notail call ptr @allocate(i64 2, i64 3)
  ret void
}

define ptr @choose() unnamed_addr section "code" align 32 {
  %p = musttail call ptr @choose()
  ret ptr %p
}

define <2 x i32> @numbers(i32 %a, float %x, <4 x i32> %v, ptr %p) strictfp {
  %b = sub nuw i32 %a, ptrtoint (ptr @words to i32)
  %c = ashr exact i32 %b, 1
  %d = or disjoint i32 %c, 64
  %e = urem i32 %d, %a
  %f = trunc nsw i32 %e to i8
  %g = uitofp nneg i8 %f to float
  %h = frem reassoc nnan float %g, %x
  %i = fneg contract float %h
  %j = fcmp nnan uge float %i, 2.0
  %k = fcmp true float %i, %x
  %l = select i1 %j, i1 %k, i1 false, !prof !2, !unpredictable !{}
  %m = freeze i1 %l
  %n = call double @llvm.experimental.constrained.fpext.f64.f32(float %i, metadata !"fpexcept.strict")
  %o = call i64 @llvm.read_register.i64(metadata !{!"sp"})
  %q = insertelement <4 x i32> %v, i32 %e, i64 %o
  %r = extractelement <4 x i32> %q, i1 %m
  %s = getelementptr nuw %pair, <2 x ptr> <ptr @words, ptr @local>, i32 %r, i32 1, <2 x i64> <i64 0, i64 1>
  store <2 x ptr> %s, ptr %p
  %t = shufflevector <4 x i32> %q, <4 x i32> splat (i32 3), <2 x i32> <i32 poison, i32 5>
  ret <2 x i32> %t
}

define i32 @memory(ptr %p, i64 %n) {
  %a = alloca i8, i64 %n, align 1024
  %b = alloca %pair, i16 3
  store %pair { i8 1, [2 x i16] [i16 2, i16 3] }, ptr %b
  store { [2000 x i16], [3 x i8], ptr } { [2000 x i16] zeroinitializer, [3 x i8] c"abc", ptr @0 }, ptr %a
  %c = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %c, ptr @local release, align 8
  %d = atomicrmw umin ptr %p, i32 %c acq_rel
  %e = atomicrmw volatile fminimum ptr %p, float 1.0 monotonic
  %f = cmpxchg weak ptr %p, i32 %d, i32 9 release acquire
  fence seq_cst
  %g = va_arg ptr %p, i32
  %h = insertvalue { i32, i1 } %f, i32 %g, 0
  %i = extractvalue { i32, i1 } %h, 0
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  ret i32 %i
}

define i32 @flow(ptr %p, i32 %n) personality ptr @personality {
entry:
  br label %late
early:
  %sum = add i32 %defined, 1
  switch i32 %sum, label %far [ i32 -1, label %late
                                i32 4, label %call ], !prof !3
late:
  %defined = phi i32 [ %n, %entry ], [ %sum, %early ], [ 0, %far ]
  br label %early, !llvm.loop !4
far:
  indirectbr ptr blockaddress(@flow, %late), [ label %late, label %jump ]
call:
  %r = invoke signext i8 (ptr, ptr, i128, ptr, ...) @many(ptr nest %p, ptr byval(%pair) %p, i128 2, ptr null, i32 %n)
    to label %jump unwind label %pad
jump:
  %out = callbr i32 asm sideeffect inteldialect "x $0", "=r,*m,!i"(ptr elementtype(i32) %p) to label %done [label %never]
pad:
  %landed = landingpad { ptr, i32 } cleanup catch ptr @0 filter [1 x ptr] [ptr @words]
  resume { ptr, i32 } %landed
never:
  unreachable
done:
  ret i32 %out
}

attributes #0 = { alignstack=16 sspstrong "instrument-function-entry"="\01mcount" "frame-pointer"="non-leaf" "stackrealign" }
attributes #1 = { "data-section"="odd\5Cname" }

!llvm.module.flags = !{!6}
!llvm.dependent-libraries = !{!7}
!0 = !{ptr @words}
!1 = !{i32 -1056584962, i32 5}
!2 = !{!"branch_weights", i32 1, i32 4000000000}
!3 = !{!"branch_weights", !"expected", i32 1, i32 20, i32 3}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.pipeline.disable", i1 true}
!6 = !{i32 8, !"cf-protection-branch", i32 1}
!7 = !{!"m"}
