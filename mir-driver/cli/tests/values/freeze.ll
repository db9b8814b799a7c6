; Each function passes one frozen value to `see` three times, with calls in between that overwrite the registers.
declare void @see(ptr, i32)
declare void @scramble()

define void @integer(i1 %is_defined, ptr %place) {
entry:
  br i1 %is_defined, label %defined, label %join
defined:
  %loaded = load volatile i64, ptr %place
  br label %join
join:
  %value = phi i64 [ undef, %entry ], [ %loaded, %defined ]
  %frozen = freeze i64 %value
  store volatile i64 %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile i64 %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile i64 %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  ret void
}

define void @wide(i1 %is_defined, ptr %place) {
entry:
  br i1 %is_defined, label %defined, label %join
defined:
  %loaded = load volatile i128, ptr %place
  br label %join
join:
  %value = phi i128 [ undef, %entry ], [ %loaded, %defined ]
  %frozen = freeze i128 %value
  store volatile i128 %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  call void @scramble()
  store volatile i128 %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  call void @scramble()
  store volatile i128 %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  ret void
}

define void @real(i1 %is_defined, ptr %place) {
entry:
  br i1 %is_defined, label %defined, label %join
defined:
  %loaded = load volatile double, ptr %place
  br label %join
join:
  %value = phi double [ undef, %entry ], [ %loaded, %defined ]
  %frozen = freeze double %value
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  ret void
}

define void @lanes(i1 %is_defined, ptr %place) {
entry:
  %lane = load volatile float, ptr %place
  %value = insertelement <4 x float> poison, float %lane, i32 0
  %frozen = freeze <4 x float> %value
  store volatile <4 x float> %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  call void @scramble()
  store volatile <4 x float> %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  call void @scramble()
  store volatile <4 x float> %frozen, ptr %place
  call void @see(ptr %place, i32 16)
  ret void
}

define void @selected(i1 %is_defined, ptr %place) {
entry:
  %loaded = load volatile double, ptr %place
  %value = select i1 %is_defined, double %loaded, double undef
  %frozen = freeze double %value
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  call void @scramble()
  store volatile double %frozen, ptr %place
  call void @see(ptr %place, i32 8)
  ret void
}

; A lane that is read back must be the one in the vector, and a comparison must agree with itself.
define i1 @agrees(i32 %x, i32 %large) {
  %partial = insertelement <4 x i32> poison, i32 %x, i32 0
  %vector = freeze <4 x i32> %partial
  %place = alloca <4 x i32>
  store volatile <4 x i32> %vector, ptr %place
  %address = getelementptr i32, ptr %place, i32 2
  %stored = load volatile i32, ptr %address
  %extracted = extractelement <4 x i32> %vector, i32 2
  %same_lane = icmp eq i32 %stored, %extracted

  ; The flag does not hold, and says nothing about the frozen value.
  %poison = shl nsw i32 %large, 2
  %frozen = freeze i32 %poison
  %extended = sext i32 %frozen to i64
  %sum = add i64 0, %extended
  %fits = add i64 %sum, 2147483648
  %is_in_range = icmp ult i64 %fits, 4294967296
  %both = and i1 %same_lane, %is_in_range
  ret i1 %both
}
