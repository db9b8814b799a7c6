; => ask for the same register
target triple = "x86_64-linux-gnu"
define void @f(i32 %a, i32 %b) {
  call void asm sideeffect "nop", "{ax},{ax}"(i32 %a, i32 %b)
  ret void
}
