# gpuwhy-mpi is a second executable, so that gpuwhy itself needs no MPI.
find_package(MPI 3.0 COMPONENTS C)
if(NOT MPI_C_FOUND)
    return()
endif()

file(GLOB mpi_sources CONFIGURE_DEPENDS src/mpi/*.c)
add_library(gpuwhy_mpi OBJECT ${mpi_sources})
target_link_libraries(gpuwhy_mpi PUBLIC gpuwhy_cli MPI::MPI_C)
add_executable(gpuwhy-mpi $<TARGET_OBJECTS:gpuwhy_mpi>)
target_link_libraries(gpuwhy-mpi PRIVATE gpuwhy_workers MPI::MPI_C)
add_dependencies(gpuwhy-mpi gpuwhy)

if(GPUWHY_TESTS)
    add_executable(gpuwhy-mpi-host-gpu tests/mpi/host_gpu.c $<TARGET_OBJECTS:gpuwhy_mpi>)
    target_link_libraries(gpuwhy-mpi-host-gpu PRIVATE gpuwhy_workers MPI::MPI_C)
    target_link_options(gpuwhy-mpi-host-gpu PRIVATE LINKER:--wrap=gpu_open)
    set_target_properties(gpuwhy-mpi-host-gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)

    add_library(mpi_faults MODULE tests/mpi/faults.c)
    target_link_libraries(mpi_faults PRIVATE MPI::MPI_C)
    # It is preloaded, so it must not need a sanitizer's runtime ahead of it.
    target_compile_options(mpi_faults PRIVATE -fno-sanitize=all)
    target_link_options(mpi_faults PRIVATE -fno-sanitize=all)
    set_target_properties(mpi_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY tests)
endif()
