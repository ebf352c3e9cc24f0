cmake_minimum_required(VERSION 3.28)
project(pelorus VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Options.cmake)
enable_testing()

find_package(Protobuf CONFIG REQUIRED)  # before Torch, which would find it another way
find_package(Boost 1.91 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)

# One target a folder, made of the folder's sources, behind the precompiled header of pipelines/base.
function(pelorus_folder name)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_library(pelorus_${name} STATIC ${sources})
    target_link_libraries(pelorus_${name} PUBLIC ${ARGN})
    if(NOT name STREQUAL base)
        target_precompile_headers(pelorus_${name} REUSE_FROM pelorus_base)
    endif()
endfunction()

add_subdirectory(proto)
add_subdirectory(models)
add_subdirectory(pipelines)
add_subdirectory(daemon)
add_subdirectory(tests)
