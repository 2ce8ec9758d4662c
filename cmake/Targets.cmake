# Gives a target the project's include root and warnings.
function(xetune_configure target)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
  # Designated initializers leave fields at their defaults on purpose. Clang
  # reports libstdc++ 12's own stable_sort as using a deprecated function.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    $<$<BOOL:${XETUNE_WERROR}>:-Werror>)
endfunction()

function(xetune_library target)
  add_library(${target} STATIC ${ARGN})
  xetune_configure(${target})
endfunction()

function(xetune_executable target)
  add_executable(${target} ${ARGN})
  xetune_configure(${target})
endfunction()

# Turns text files into generated/<output>: one `{"name", "text"},` row for
# each, to be included inside a C++ initializer list.
function(xetune_embed output)
  set(path ${PROJECT_BINARY_DIR}/generated/${output})
  add_custom_command(OUTPUT ${path}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${path} "-DINPUTS=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
endfunction()
