# Included by the `asan` preset. A program brings the sanitizers' runtime, and
# the shared libraries that it loads use that.
function(xetune_sanitize_addresses)
  foreach(target xetune-lookup xetune-runtime XetunePlugin)
    get_target_property(options ${target} LINK_OPTIONS)
    list(REMOVE_ITEM options LINKER:--no-undefined)
    set_target_properties(${target} PROPERTIES LINK_OPTIONS "${options}")
  endforeach()

  # LLVM's tools have none, so the tests find these first.
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(name mlir-opt mlir-opt-${LLVM_VERSION_MAJOR} mlir-runner opt)
    string(REGEX REPLACE "-[0-9]+$" "" tool ${name})
    file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}
      CONTENT "#!/bin/sh\nLD_PRELOAD='${runtime}' exec '${LLVM_TOOLS_BINARY_DIR}/${tool}' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endfunction()
# What an unloaded library allocated would seem leaked, and have no names.
add_link_options(LINKER:-z,nodelete)
cmake_language(DEFER CALL xetune_sanitize_addresses)
