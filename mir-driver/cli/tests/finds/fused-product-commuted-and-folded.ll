; --stress-regalloc=4 --mcpu=x86-64-v3
target triple = "x86_64-linux-gnu"
define void @f(ptr %p, float %c, float %d) {
  %x0 = load volatile float, ptr %p
  %x1 = load volatile float, ptr %p
  %x2 = load volatile float, ptr %p
  %x3 = load volatile float, ptr %p
  %x4 = load volatile float, ptr %p
  %y0 = call float @llvm.fma.f32(float %c, float %x0, float %d)
  %y1 = call float @llvm.fma.f32(float %c, float %x1, float %d)
  %y2 = call float @llvm.fma.f32(float %c, float %x2, float %d)
  %y3 = call float @llvm.fma.f32(float %c, float %x3, float %d)
  %y4 = call float @llvm.fma.f32(float %c, float %x4, float %d)
  %z0 = call float @llvm.fma.f32(float %y0, float %x0, float %c)
  %z1 = call float @llvm.fma.f32(float %y1, float %x1, float %c)
  %z2 = call float @llvm.fma.f32(float %y2, float %x2, float %c)
  %z3 = call float @llvm.fma.f32(float %y3, float %x3, float %c)
  %z4 = call float @llvm.fma.f32(float %y4, float %x4, float %c)
  store volatile float %z0, ptr %p
  store volatile float %z1, ptr %p
  store volatile float %z2, ptr %p
  store volatile float %z3, ptr %p
  store volatile float %z4, ptr %p
  store volatile float %x0, ptr %p
  store volatile float %x1, ptr %p
  store volatile float %x2, ptr %p
  store volatile float %x3, ptr %p
  store volatile float %x4, ptr %p
  store volatile float %c, ptr %p
  ret void
}
