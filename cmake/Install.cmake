# What `cmake --install` and `cpack` put in place.
include(CMakePackageConfigHelpers)

# libMLIR lies outside the loader's default path.
set_target_properties(xetune XetunePlugin PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})

install(TARGETS xetune xetune-ocloc)
install(TARGETS xetune-lookup xetune-runtime XetunePlugin EXPORT Xetune
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY db/api/include/ runtime/api/include/ tuner/plugin/include/ TYPE INCLUDE)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/xetune
  FILES_MATCHING PATTERN *.yaml PATTERN *.mlir)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/xetune)
install(DIRECTORY docs/ TYPE DOC)
install(FILES completions/xetune.bash RENAME xetune
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_xetune DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES completions/xetune.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(DIRECTORY python/xetune DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)

# No library asks anything of those who link it, so there is no dependency
# to find.
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Xetune)
install(EXPORT Xetune NAMESPACE Xetune:: FILE XetuneTargets.cmake DESTINATION ${package})
file(CONFIGURE OUTPUT XetuneConfig.cmake @ONLY CONTENT [[
include("${CMAKE_CURRENT_LIST_DIR}/XetuneTargets.cmake")
]])
write_basic_package_version_file(XetuneConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/XetuneConfig.cmake
  ${PROJECT_BINARY_DIR}/XetuneConfigVersion.cmake
  DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The xetune maintainers")
set(CPACK_PACKAGE_DESCRIPTION "\
Finds the fastest tile sizes and layouts for a kernel, stores them, and hands
them to a compiler through an MLIR plugin or a C and C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/Gather.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "mlir-${LLVM_VERSION_MAJOR}-tools, python3-numpy, libze1, libze-intel-gpu1, intel-opencl-icd")
include(CPack)
