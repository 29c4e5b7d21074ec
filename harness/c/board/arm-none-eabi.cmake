# A Cortex-M under QEMU. Set CPU to the compiler's flags for it, and MEMORY to its memory.x's folder.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(CMAKE_C_FLAGS_INIT "-mthumb ${CPU} -ffunction-sections -fdata-sections")
# newlib's rdimon prints and exits through semihosting.
set(CMAKE_EXE_LINKER_FLAGS_INIT "--specs=rdimon.specs -nostartfiles -Wl,--fatal-warnings \
  \"-L${MEMORY}\" \"-T${CMAKE_CURRENT_LIST_DIR}/link.ld\"")
