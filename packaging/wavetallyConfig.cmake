# Defines wavetally::wavetally, which is the shared library, and wavetally::static.
if(TARGET wavetally::wavetally)
  return()
endif()
get_filename_component(_wavetally "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(wavetally::wavetally SHARED IMPORTED)
set_target_properties(wavetally::wavetally PROPERTIES
  IMPORTED_LOCATION "${_wavetally}/lib/libwavetally.so.0"
  IMPORTED_SONAME libwavetally.so.0
  INTERFACE_INCLUDE_DIRECTORIES "${_wavetally}/include")

add_library(wavetally::static STATIC IMPORTED)
set_target_properties(wavetally::static PROPERTIES
  IMPORTED_LOCATION "${_wavetally}/lib/libwavetally.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_wavetally}/include"
  INTERFACE_LINK_LIBRARIES "pthread;m;dl")
unset(_wavetally)
