INCLUDE memory.x
ENTRY(reset)

SECTIONS {
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.*)
    . = ALIGN(8);
  } > FLASH

  .data : ALIGN(8) {
    data_start = .;
    *(.data .data.*)
    data_end = .;
  } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(8) {
    bss_start = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    bss_end = .;
  } > RAM

  /* newlib's heap, which only its stdio uses, starts here. */
  end = .;

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .init_array* .fini_array*) }
}
