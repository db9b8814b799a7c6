; expand-late
define i32 @truncate(ppc_fp128 %x) {
  %whole = fptosi ppc_fp128 %x to i32
  ret i32 %whole
}
