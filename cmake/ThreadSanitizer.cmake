# Included by the `tsan` preset. It instruments the libraries that hold what the
# run loop's threads share.
function(xetune_sanitize_threads)
  foreach(name db worker loop)
    target_compile_options(xetune-${name} PRIVATE -fsanitize=thread -gline-tables-only)
  endforeach()
  target_link_options(xetune PRIVATE -fsanitize=thread)
endfunction()
cmake_language(DEFER CALL xetune_sanitize_threads)
