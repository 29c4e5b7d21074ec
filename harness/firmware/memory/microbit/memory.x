/* The RAM is the real chip's. QEMU is asked for more flash, so that one image holds every scenario. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
