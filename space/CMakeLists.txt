set(tables "")
foreach(name Architectures Targets)
  string(TOLOWER ${name} folder)
  file(GLOB inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/${folder}/*.yaml)
  set(table ${PROJECT_BINARY_DIR}/generated/space/${name}.inc)
  add_custom_command(OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${table} "-DINPUTS=${inputs}"
            -P ${PROJECT_SOURCE_DIR}/cmake/TargetTable.cmake
    DEPENDS ${inputs} ${PROJECT_SOURCE_DIR}/cmake/TargetTable.cmake
    VERBATIM)
  list(APPEND tables ${table})
endforeach()

# All that may shape a kernel counts towards the lowering's version. What only
# chooses among configs does not, so that trials outlive a change to it.
file(GLOB_RECURSE lowering CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/codegen/*.cpp ${PROJECT_SOURCE_DIR}/codegen/*.h *.cpp *.h)
list(FILTER lowering EXCLUDE REGEX
  "/space/([a-z]+/[A-Za-z]+(Knobs|Rules|Work)|CostModel|Explain|RangeModel|Ranking|Space|SpaceBuilder)\\.cpp$")
file(GLOB_RECURSE verifier CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/measure/*.cpp ${PROJECT_SOURCE_DIR}/measure/*.h)
set(versions ${PROJECT_BINARY_DIR}/generated/space/Versions.inc)
add_custom_command(OUTPUT ${versions}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${versions}
          "-DLOWERING=${lowering}" "-DVERIFIER=${verifier}"
          -DVERSION=${PROJECT_VERSION} -DLLVM_VERSION=${LLVM_PACKAGE_VERSION}
          -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  DEPENDS ${lowering} ${verifier} ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  VERBATIM)

file(GLOB families CONFIGURE_DEPENDS */*Family.cpp)
set(rows "")
foreach(path IN LISTS families)
  string(REGEX MATCH "([A-Z])([A-Za-z]*)Family.cpp$" name ${path})
  string(TOLOWER ${CMAKE_MATCH_1} initial)
  string(APPEND rows "XETUNE_FAMILY(${initial}${CMAKE_MATCH_2})\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/space/Families.inc CONTENT "${rows}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
xetune_library(xetune-space ${sources} ${tables} ${versions})
# Lets square roots in the cost model be single instructions.
target_compile_options(xetune-space PRIVATE -fno-math-errno)
xetune_precompile(xetune-space ${XETUNE_COMMON_HEADERS})
