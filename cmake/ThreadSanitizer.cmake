# Included by the `tsan` preset. Only the tuner's own process has threads that
# share data, so only the libraries that those threads run are instrumented.
function(xetune_sanitize_threads)
  foreach(name space db search worker loop)
    target_compile_options(xetune-${name} PRIVATE -fsanitize=thread -gline-tables-only)
  endforeach()
  target_link_options(xetune PRIVATE -fsanitize=thread)
endfunction()
cmake_language(DEFER CALL xetune_sanitize_threads)
