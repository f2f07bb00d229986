# One library for each folder of src. A layer may use those that its line names, and what they use.
# scripts/check_layers.py holds every #include to the same lines.

function(add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c)
    # The tests put a simulated machine behind main() in place of the real workers.
    list(FILTER sources EXCLUDE REGEX "/(cli/main|worker/worker_process)\\.c$")
    add_library(gpuwhy_${name} STATIC ${sources})
    list(TRANSFORM ARGN PREPEND gpuwhy_)
    target_link_libraries(gpuwhy_${name} PUBLIC ${ARGN})
endfunction()

add_layer(base)
add_layer(model base)
add_layer(hardware model)
add_layer(device hardware)
add_layer(worker device)
add_layer(source worker)
add_layer(diagnose hardware)
add_layer(compare source diagnose)
add_layer(render hardware)
add_layer(cli compare render)

target_include_directories(gpuwhy_base PUBLIC src)
target_include_directories(gpuwhy_base SYSTEM PRIVATE ${UTHASH_INCLUDE})
target_link_libraries(gpuwhy_base PUBLIC PkgConfig::JANSSON Threads::Threads ${CMAKE_DL_LIBS} m)
target_sources(gpuwhy_device PRIVATE ${kernel_table})
target_include_directories(gpuwhy_device SYSTEM PUBLIC ${OPENCL_INCLUDE})
target_link_libraries(gpuwhy_device PUBLIC PkgConfig::HWLOC)
target_link_libraries(gpuwhy_source PUBLIC PkgConfig::ZLIB PkgConfig::YAJL PkgConfig::LIBDW)

add_library(gpuwhy_workers OBJECT src/worker/worker_process.c)
target_link_libraries(gpuwhy_workers PUBLIC gpuwhy_cli)
