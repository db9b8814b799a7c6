# A shared library in C, a static one, and programs in C and C++ that test them.
cmake_minimum_required(VERSION 3.16)
project(words C CXX)

include(CheckCCompilerFlag)
check_c_compiler_flag(-Wall HAS_WALL)
check_c_compiler_flag(-fno-such-flag HAS_NONSENSE)
if(NOT HAS_WALL OR HAS_NONSENSE OR NOT "stdc++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  message(FATAL_ERROR "CMake misjudges the compiler")
endif()
find_package(Threads REQUIRED)

add_library(words SHARED words.c)
add_library(generator STATIC generator.c)

add_executable(count count.cpp)
target_compile_features(count PRIVATE cxx_std_17)
target_link_libraries(count words generator Threads::Threads)

add_executable(overflow overflow.c)
target_link_libraries(overflow words)

enable_testing()
add_test(NAME count COMMAND count)
add_test(NAME overflow COMMAND overflow)
