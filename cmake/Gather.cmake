# Run by cpack, once it has installed the project's own files.
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/../scripts/lib/gather ${CPACK_TEMPORARY_DIRECTORY}/usr)

# What is left to the system must be no older than on the one that built.
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND dpkg-query --show "--showformat=\${Package} (>= \${source:Upstream-Version}), "
          libc6:amd64 libgcc-s1:amd64 libstdc++6:amd64
  OUTPUT_VARIABLE needs)
string(REGEX REPLACE ", $" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${needs}")
