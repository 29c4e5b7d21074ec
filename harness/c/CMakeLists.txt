# The C example and the C library's tests. Set MICROBAYES to a folder that `cargo xtask c-library`
# or `dist` wrote, MODELS to one with the headers that `microbayes export` wrote, and for a chip
# STARTUP to its file in board/.
cmake_minimum_required(VERSION 3.13)
project(microbayes_example C)

include("${MICROBAYES}/microbayes.cmake")

# Plain C99 also keeps GCC from fusing a multiply and an add, which would change the inputs' bits.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Os -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror)

function(add_program name)
  add_executable(${name} ${ARGN} ${STARTUP})
  target_include_directories(${name} PRIVATE "${MODELS}")
  target_link_libraries(${name} PRIVATE microbayes::microbayes m)
endfunction()

add_program(example example.c)
foreach(test answers format_1 kalman refusals sums)
  add_program(${test} tests/${test}.c)
endforeach()

if(CMAKE_CROSSCOMPILING)
  foreach(test float_modes instructions stack)
    add_program(${test} tests/${test}.c)
  endforeach()
  foreach(use NOTHING EXACT ROBUST SUMS)
    add_program(flash_${use} tests/flash.c)
    target_compile_definitions(flash_${use} PRIVATE ${use})
  endforeach()
else()
  enable_language(CXX)
  add_program(cplusplus tests/cplusplus.cpp)
endif()
