; Shuffles by their cost.

define <8 x i16> @one_permute(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 9, i32 1, i32 11, i32 3, i32 13, i32 5, i32 15, i32 7>
  ret <8 x i16> %r
}

define <4 x i32> @one_lane(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 1, i32 7, i32 3>
  ret <4 x i32> %r
}

define <16 x i8> @reversed(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> poison, <16 x i32> <i32 15, i32 14, i32 13, i32 12, i32 11, i32 10, i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  ret <16 x i8> %r
}

define <8 x i16> @table_of_two(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 0, i32 3, i32 6, i32 9, i32 12, i32 15, i32 1, i32 1>
  ret <8 x i16> %r
}

define <16 x i8> @table_of_three(ptr %p) {
  %a = load <48 x i8>, ptr %p
  %r = shufflevector <48 x i8> %a, <48 x i8> poison, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 16, i32 20, i32 24, i32 28, i32 32, i32 36, i32 40, i32 44, i32 47, i32 47, i32 47, i32 47>
  ret <16 x i8> %r
}
