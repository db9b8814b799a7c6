; expand-late
; The operand of a narrow minimum or maximum, and a narrow expected value, must be extended.
define i64 @sub(ptr %p, i64 %x) {
  %old = atomicrmw sub ptr %p, i64 %x monotonic
  ret i64 %old
}

define i32 @nand(ptr %p, i32 %x) {
  %old = atomicrmw nand ptr %p, i32 %x monotonic
  ret i32 %old
}

define i8 @xchg(ptr %p, i8 %x) {
  %old = atomicrmw xchg ptr %p, i8 %x monotonic
  ret i8 %old
}

define i8 @min(ptr %p, i8 %x) {
  %old = atomicrmw min ptr %p, i8 %x monotonic
  ret i8 %old
}

define i16 @umax(ptr %p, i16 %x) {
  %old = atomicrmw umax ptr %p, i16 %x monotonic
  ret i16 %old
}

define i1 @strong(ptr %p, i8 %x, i8 %y) {
  %both = cmpxchg ptr %p, i8 %x, i8 %y monotonic monotonic
  %stored = extractvalue { i8, i1 } %both, 1
  ret i1 %stored
}

define i1 @weak(ptr %p, i64 %x, i64 %y) {
  %both = cmpxchg weak ptr %p, i64 %x, i64 %y monotonic monotonic
  %stored = extractvalue { i64, i1 } %both, 1
  ret i1 %stored
}
