# Imports the library in this folder. Needs CMake 3.13.
#
#   set(MICROBAYES_CHIP cortex-m0) # In the bundle: the folder of src/ that is for your chip.
#   include(path/to/microbayes.cmake)
#   target_link_libraries(firmware PRIVATE microbayes::microbayes)

function(microbayes_import folder)
  set(library "${folder}/libmicrobayes.a")
  set(headers "${folder}/include")
  if(NOT EXISTS "${library}")
    set(library "${folder}/src/${MICROBAYES_CHIP}/libmicrobayes.a")
    set(headers "${folder}/src")
  endif()
  if(NOT EXISTS "${library}")
    file(GLOB_RECURSE chips RELATIVE "${headers}" "${headers}/*.a")
    string(REPLACE "/libmicrobayes.a" "" chips "${chips}")
    string(REPLACE ";" "\n " chips "${chips}")
    message(FATAL_ERROR "Set MICROBAYES_CHIP to one of:\n ${chips}")
  endif()

  add_library(microbayes::microbayes STATIC IMPORTED GLOBAL)
  # The library is one object. Without --gc-sections, all of it would be linked.
  # Without noexecstack, GNU ld warns that newlib, unlike this library, says nothing of its stack.
  set_target_properties(microbayes::microbayes PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_LINK_OPTIONS "LINKER:--gc-sections,-z,noexecstack")
endfunction()

if(NOT TARGET microbayes::microbayes)
  microbayes_import("${CMAKE_CURRENT_LIST_DIR}")
endif()
