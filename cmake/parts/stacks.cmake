# What reads a job's stacks, and the programs through which the tests drive it.

pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
target_link_libraries(gpuwhy_source PUBLIC PkgConfig::LIBELF)

if(GPUWHY_TESTS)
    file(GLOB drivers CONFIGURE_DEPENDS tests/stacks/*.c)
    foreach(source IN LISTS drivers)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE gpuwhy_source)
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    endforeach()
endif()
