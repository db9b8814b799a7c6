; => ask for the same register
target triple = "x86_64-linux-gnu"
define void @f(i32 %a, i32 %b) {
  call {i32, i32} asm sideeffect "nop", "={ax},={ax}"()
  ret void
}
