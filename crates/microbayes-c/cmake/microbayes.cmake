# Imports the library in this folder:
#
#   include(path/to/microbayes.cmake)
#   target_link_libraries(firmware PRIVATE microbayes::microbayes)
#
# Needs CMake 3.13.

if(NOT TARGET microbayes::microbayes)
  add_library(microbayes::microbayes STATIC IMPORTED GLOBAL)
  # The library is one object. Without --gc-sections, all of it would be linked.
  # Without noexecstack, GNU ld warns that newlib, unlike this library, says nothing of its stack.
  set_target_properties(microbayes::microbayes PROPERTIES
    IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/libmicrobayes.a"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}/include"
    INTERFACE_LINK_OPTIONS "LINKER:--gc-sections,-z,noexecstack")
endif()
