# The C example and the C library's tests. Set MICROBAYES to a folder that `cargo xtask c-library`
# wrote, and MODELS to one with the headers that `microbayes export` wrote.
cmake_minimum_required(VERSION 3.13)
project(microbayes_example C CXX)

include("${MICROBAYES}/microbayes.cmake")

# Plain C99 also keeps GCC from fusing a multiply and an add, which would change the inputs' bits.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Os -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror)

function(add_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${MODELS}")
  target_link_libraries(${name} PRIVATE microbayes::microbayes m)
  if(CMAKE_CROSSCOMPILING)
    target_sources(${name} PRIVATE board/startup.c)
  endif()
endfunction()

add_program(example example.c)
add_program(answers tests/answers.c)
add_program(kalman tests/kalman.c)
add_program(refusals tests/refusals.c)
add_program(sums tests/sums.c)

if(CMAKE_CROSSCOMPILING)
  add_program(float_modes tests/float_modes.c)
  add_program(without_regression tests/flash.c)
  add_program(with_sums tests/sums_flash.c)
  add_program(with_regression tests/flash.c)
  target_compile_definitions(with_regression PRIVATE WITH_REGRESSION)
else()
  add_program(cplusplus tests/cplusplus.cpp)
endif()
