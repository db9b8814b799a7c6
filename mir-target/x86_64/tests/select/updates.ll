; x86-64

define void @add_in_place(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %new = add i32 %x, %old
  store i32 %new, ptr %p
  ret void
}

define void @shift_in_place(ptr %p) {
  %old = load i16, ptr %p
  %new = lshr i16 %old, 3
  store i16 %new, ptr %p
  ret void
}

define void @subtrahend_is_not_updated(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %new = sub i32 %x, %old
  store i32 %new, ptr %p
  ret void
}

define void @volatile_keeps_both_accesses(ptr %p) {
  %old = load volatile i32, ptr %p
  %new = or i32 %old, 4
  store volatile i32 %new, ptr %p
  ret void
}

define void @unused_atomic_sum(ptr %p) {
  %old = atomicrmw add ptr %p, i64 8 seq_cst
  ret void
}
