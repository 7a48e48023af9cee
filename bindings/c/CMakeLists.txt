# Builds the C library with Cargo, and installs it with its header, a pkg-config file and a CMake package.
cmake_minimum_required(VERSION 3.16)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/../../Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(extant VERSION ${version} LANGUAGES C)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(EXTANT_PROFILE library CACHE STRING "Cargo's profile")
set(EXTANT_BUILT "" CACHE PATH "A folder in which Cargo has built the library already")

if(EXTANT_BUILT)
  set(built "${EXTANT_BUILT}")
else()
  set(target_folder "$ENV{CARGO_TARGET_DIR}")
  if(NOT target_folder)
    set(target_folder "${CMAKE_CURRENT_BINARY_DIR}/target")
  endif()
  string(REGEX REPLACE "^dev$" debug profile_folder "${EXTANT_PROFILE}")
  set(built "${target_folder}/${profile_folder}")
  add_custom_target(library ALL
    COMMAND cargo build --package extant-c --profile "${EXTANT_PROFILE}" --target-dir "${target_folder}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
endif()

file(RELATIVE_PATH from_lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(extant.pc.in extant.pc @ONLY)
configure_file(extant-config.cmake.in extant-config.cmake @ONLY)
write_basic_package_version_file(extant-config-version.cmake COMPATIBILITY SameMinorVersion)
file(CREATE_LINK libextant.so.0 "${CMAKE_CURRENT_BINARY_DIR}/libextant.so" SYMBOLIC)

install(FILES include/extant.h TYPE INCLUDE)
install(PROGRAMS "${built}/libextant_c.so" TYPE LIB RENAME libextant.so.0)
install(FILES "${built}/libextant_c.a" TYPE LIB RENAME libextant.a)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/libextant.so" TYPE LIB)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/extant.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/extant-config.cmake" "${CMAKE_CURRENT_BINARY_DIR}/extant-config-version.cmake"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/extant")
