/* The micro:bit's memory, which the MPS2 boards also have. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  sram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  .data : ALIGN(4) { data_start = .; *(.data*) data_end = .; } > sram AT > flash
  .bss : { bss_start = .; *(.bss*) bss_end = .; } > sram
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(sram) + LENGTH(sram);
}
