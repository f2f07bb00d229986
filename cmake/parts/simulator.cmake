# gpuwhy with simulated machines in place of its workers. For the tests; never installed.
if(GPUWHY_TESTS)
    file(GLOB simulator_sources CONFIGURE_DEPENDS tests/sim/*.c)
    add_executable(gpuwhy-sim src/cli/main.c tests/support/live.c ${simulator_sources})
    target_include_directories(gpuwhy-sim PRIVATE tests)
    target_compile_definitions(gpuwhy-sim PRIVATE MACHINES="${PROJECT_SOURCE_DIR}/tests/machines")
    target_link_libraries(gpuwhy-sim PRIVATE gpuwhy_cli)
    set_target_properties(gpuwhy-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()
