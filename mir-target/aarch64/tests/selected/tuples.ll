; Strided accesses and look-ups on tuples of registers.

define <4 x i32> @load_of_three(ptr %p) {
  %all = load <12 x i32>, ptr %p, align 4
  %a = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %c = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %r = sub <4 x i32> %a, %c
  ret <4 x i32> %r
}

define ptr @store_of_two(ptr %p, <4 x i32> %a, <4 x i32> %b) {
  %all = shufflevector <4 x i32> %a, <4 x i32> %b, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %all, ptr %p, align 4
  %q = getelementptr i8, ptr %p, i64 32
  ret ptr %q
}

define void @one_field_changed(ptr %p, ptr %q) {
  %all = load <8 x i32>, ptr %p, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %b = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %n = sub <4 x i32> zeroinitializer, %b
  %r = shufflevector <4 x i32> %a, <4 x i32> %n, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %r, ptr %q, align 4
  ret void
}

define <4 x i32> @volatile(ptr %p) {
  %all = load volatile <8 x i32>, ptr %p, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  ret <4 x i32> %a
}

define <16 x i8> @look_up(<16 x i8> %indexes, <16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %r = call <16 x i8> @llvm.aarch64.neon.tbl3.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c, <16 x i8> %indexes)
  ret <16 x i8> %r
}
