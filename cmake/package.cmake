# The Debian packages, for CPack: slicegate, and libslicegate-dev with the crypto library.

set(debian ${PROJECT_SOURCE_DIR}/deploy/debian)

# Only the package has these, since they name its paths.
set(service COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${debian}/slicegate.service ${debian}/slicegate-forward@.service
        DESTINATION lib/systemd/system ${service})
install(FILES ${debian}/forward.conf DESTINATION /etc/slicegate/forward RENAME example.conf
        ${service})
install(FILES ${debian}/sysusers.conf DESTINATION lib/sysusers.d RENAME slicegate.conf ${service})
install(FILES ${debian}/slicegate.toml DESTINATION /etc/slicegate ${service})
install(FILES LICENSE DESTINATION share/doc/slicegate RENAME copyright ${service})
install(FILES LICENSE DESTINATION share/doc/libslicegate-dev RENAME copyright
        COMPONENT library_licence EXCLUDE_FROM_ALL)

set(CPACK_PACKAGE_CONTACT "The Slicegate authors" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "decryption for fleets of tiny devices")
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_COMPONENTS_ALL programs service library library_licence)

set(CPACK_DEBIAN_DAEMON_PACKAGE_NAME slicegate)
set(CPACK_DEBIAN_DAEMON_PACKAGE_SECTION net)
set(CPACK_DEBIAN_DAEMON_DESCRIPTION
    "A daemon that takes frames by UDP and gRPC, opens them in batches, refuses
replays, and streams the messages to apps. With its load generator.")
set(CPACK_DEBIAN_DAEMON_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS
    "init-system-helpers (>= 1.65), systemd | systemd-standalone-sysusers | systemd-sysusers")
# Forwarders check their targets' certificates against these by default.
set(CPACK_DEBIAN_DAEMON_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_DAEMON_PACKAGE_SUGGESTS bash-completion)
set(CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst
    ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libslicegate-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION
    "AES, Ascon, PRESENT, LED, Piccolo, PRINCE and KATAN64 in batches, as a static
C++ library with its headers and its CMake package.")

include(CPack)
cpack_add_component(programs GROUP daemon)
cpack_add_component(service GROUP daemon)
cpack_add_component(library GROUP dev)
cpack_add_component(library_licence GROUP dev)
