cmake_minimum_required(VERSION 3.22)
project(shallow_water LANGUAGES C CXX)

set(DISPATCH_GIT_URL "" CACHE STRING "Fetch and build dispatch from here, if it is not installed")
set(DISPATCH_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(DISPATCH_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(dispatch GIT_REPOSITORY ${DISPATCH_GIT_URL} GIT_TAG ${DISPATCH_GIT_TAG})
  FetchContent_MakeAvailable(dispatch)
else()
  find_package(dispatch 0.1 REQUIRED)
endif()

dispatch_add_program(shallow_water
  HEADER shallow_water.hpp
  LAWS water::ShallowWater
  SOURCE_TERMS water::BedFriction)
