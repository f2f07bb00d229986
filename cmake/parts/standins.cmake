if(NOT GPUWHY_TESTS)
    return()
endif()

# Each in a folder of its own, so that a test can leave one out.
function(add_standin name library)
    add_library(standin_${name} SHARED tests/standin/${name}.c tests/standin/standin.c)
    target_include_directories(standin_${name} PRIVATE src)
    target_compile_options(standin_${name} PRIVATE -Wno-missing-prototypes -Wno-unused-parameter)
    target_link_libraries(standin_${name} PRIVATE PkgConfig::JANSSON)
    set_target_properties(standin_${name} PROPERTIES
        OUTPUT_NAME ${library} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY tests/standin/${name})
endfunction()
add_standin(cuda cuda)
add_standin(nvml nvidia-ml)

if(EXISTS "${GPUWHY_CUDA_INCLUDE}/cupti.h" AND EXISTS "${GPUWHY_CUDA_INCLUDE}/nvml.h")
    add_library(driver_declarations OBJECT EXCLUDE_FROM_ALL tests/vendor/driver_declarations.c
        tests/vendor/cupti_declarations.c)
    target_include_directories(driver_declarations SYSTEM PRIVATE ${GPUWHY_CUDA_INCLUDE})
    target_include_directories(driver_declarations PRIVATE src)
    target_link_libraries(driver_declarations PRIVATE PkgConfig::JANSSON)
    target_compile_options(driver_declarations PRIVATE -Wno-deprecated-declarations)
    add_test(NAME vendor/driver_declarations
        COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target driver_declarations)
endif()
