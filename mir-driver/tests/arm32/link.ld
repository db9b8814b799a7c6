/* Sections with other permissions start new pages. The unwind table is last, so that its size moves nothing. */
SECTIONS {
  . = 0x10000;
  .text : { *(.text*) }
  . = ALIGN(0x10000);
  .rodata : { *(.rodata*) }
  .gcc_except_table : { *(.gcc_except_table*) }
  . = ALIGN(0x10000);
  .data.rel.ro : { *(.data.rel.ro*) }
  .init_array : { first_constructor = .; *(SORT(.init_array.*)) *(.init_array) constructors_end = .; }
  . = ALIGN(0x10000);
  .data : { *(.data*) }
  __patchable_function_entries : { *(__patchable_function_entries) }
  .bss : { *(.bss*) }
  . = ALIGN(0x10000);
  .eh_frame : { *(.eh_frame) }
  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.note*) *(xray_*) }
}
