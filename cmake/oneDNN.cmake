# Defines the target `onednn`: the system's oneDNN if it is new enough, else conda-forge's, which
# is installed under .deps/. ONEDNN_PRIVATE_LIBRARIES lists what must then be installed with us.

add_library(onednn INTERFACE)
find_package(OpenMP REQUIRED COMPONENTS C)

find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl_version.h)
find_library(ONEDNN_LIBRARY dnnl)
set(version "")
if(ONEDNN_INCLUDE_DIR AND ONEDNN_LIBRARY)
  file(STRINGS "${ONEDNN_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h" version
       REGEX "define DNNL_VERSION_MAJOR +3")
endif()
if(version)
  target_include_directories(onednn SYSTEM INTERFACE "${ONEDNN_INCLUDE_DIR}")
  target_link_libraries(onednn INTERFACE "${ONEDNN_LIBRARY}" OpenMP::OpenMP_C)
  return()
endif()

set(prefix "${PROJECT_SOURCE_DIR}/.deps/onednn")
if(NOT EXISTS "${prefix}/.complete")
  message(STATUS "The system has no oneDNN 3: installing it from conda-forge into ${prefix}")
  execute_process(
    COMMAND sh "${PROJECT_SOURCE_DIR}/scripts/conda-install.sh" "${prefix}" "onednn 3.13.* omp*"
    COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH "${prefix}/.complete")
endif()

# Its libstdc++ and libgomp are newer than the system's, and serve the whole process.
set(ONEDNN_PRIVATE_LIBRARIES libdnnl.so.3 libgomp.so.1 libstdc++.so.6 libgcc_s.so.1)
list(TRANSFORM ONEDNN_PRIVATE_LIBRARIES PREPEND "${prefix}/lib/")
target_include_directories(onednn SYSTEM INTERFACE "${prefix}/include")
target_link_libraries(onednn INTERFACE ${ONEDNN_PRIVATE_LIBRARIES})
