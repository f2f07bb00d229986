# libFuzzer targets, which tests/fuzz/run builds with clang and runs. Other builds only compile
# them, so that they keep up with the code.

option(GPUWHY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
if(GPUWHY_FUZZ)
    target_compile_options(gpuwhy_base PUBLIC -fsanitize=fuzzer-no-link)
    target_link_options(gpuwhy_base INTERFACE -fsanitize=fuzzer-no-link)
    foreach(source IN LISTS fuzz_sources)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE gpuwhy_workers)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
elseif(GPUWHY_TESTS)
    add_library(fuzz_targets OBJECT ${fuzz_sources})
    target_link_libraries(fuzz_targets PRIVATE gpuwhy_cli)
endif()
