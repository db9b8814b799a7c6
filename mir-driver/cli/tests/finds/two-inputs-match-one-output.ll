; => ask for the same register
target triple = "x86_64-linux-gnu"
define void @f(i32 %a, i32 %b) {
  call i32 asm sideeffect "nop", "=r,0,0"(i32 %a, i32 %b)
  ret void
}
