# What `cmake --install` puts under its prefix: the components `library` and `programs`.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The headers name each other as "crypto/...", so that folder gets a parent of its own.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/slicegate)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/slicegate)
set(version_file ${PROJECT_BINARY_DIR}/slicegate-config-version.cmake)

set_target_properties(slicegate_crypto PROPERTIES EXPORT_NAME crypto)
target_compile_features(slicegate_crypto INTERFACE cxx_std_20)
install(TARGETS slicegate_crypto EXPORT slicegate ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${header_folder})
install(DIRECTORY crypto DESTINATION ${header_folder} COMPONENT library
        FILES_MATCHING PATTERN "*.h" REGEX "/crypto/(bench|ciphers|engines|simd|targets|tools)$" EXCLUDE)
install(EXPORT slicegate NAMESPACE slicegate:: FILE slicegate-config.cmake
        DESTINATION ${config_folder} COMPONENT library)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES ${version_file} DESTINATION ${config_folder} COMPONENT library)

if(NOT SLICEGATE_DAEMON)
  return()
endif()

foreach(program slicegate slicegate-loadgen)
  install(TARGETS ${program} RUNTIME COMPONENT programs)
  install(FILES deploy/debian/completion.bash RENAME ${program} COMPONENT programs
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES deploy/debian/completion.fish RENAME ${program}.fish COMPONENT programs
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

  # Made while installing, so that it describes the very program that is installed.
  set(page ${PROJECT_BINARY_DIR}/${program}.1.gz)
  install(CODE "
    file(REMOVE \"${page}\") # it may be root's, from an earlier install
    execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/deploy/debian/man-page\"
                            \"$<TARGET_FILE:${program}>\"
                    COMMAND gzip -9n OUTPUT_FILE \"${page}\" COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT programs)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT programs)
endforeach()

install(PROGRAMS deploy/debian/completion-words COMPONENT programs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/slicegate)
# Debian's zsh looks in vendor-completions under /usr, and in site-functions under /usr/local. The
# prefix is known only while installing.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr/?$" AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()]] COMPONENT programs)
install(FILES deploy/debian/completion.zsh RENAME _slicegate COMPONENT programs
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}")

install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(DIRECTORY proto deploy/monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/slicegate
        COMPONENT programs FILES_MATCHING REGEX "\\.(proto|yml|json)$"
        PATTERN frame EXCLUDE)
