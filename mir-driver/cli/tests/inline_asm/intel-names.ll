; In Intel syntax these names would be an operator, a register and a size.
@Rax = hidden global i32 20
@byte = internal global i32 100
@plain = hidden global i32 3
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define hidden i32 @offset() noinline {
  ret i32 1
}

define i32 @main() {
  %sum = call i32 asm sideeffect alignstack inteldialect "call ${1:P}\0Aadd eax, [rip + ${2:c}]\0Aadd eax, ${3:a}\0Aadd eax, [rip + ${4:c}]", "={eax},s,s,s,s,~{flags}"(ptr @offset, ptr @Rax, ptr @byte, ptr @plain)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
