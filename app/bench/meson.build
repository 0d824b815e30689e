# SPDX-License-Identifier: BSD-3-Clause

if not cc.has_header('valgrind/callgrind.h')
    warning('Not building mlxring-bench: install valgrind, whose header it needs.')
    subdir_done()
endif

# For the page's account of how the driver was built.
facts = configuration_data()
facts.set_quoted('BUILD_DPDK', dpdk.version())
facts.set_quoted('BUILD_COMPILER', cc.get_id() + ' ' + cc.version())
facts.set_quoted('BUILD_FLAGS', ' '.join(['-O' + get_option('optimization')] + get_option('c_args')))
facts.set_quoted('BUILD_VERSION', meson.project_version())
# For finding the installed files.
facts.set_quoted('BIN_TO_LIB', route['bin_to_lib'])
facts.set_quoted('BIN_TO_WORKERS', route['bin_to_workers'])
configure_file(output: 'build_facts.h', configuration: facts)

executable('mlxring-bench',
        files('cases.c', 'footprint.c', 'launch.c', 'main.c', 'mbuf_census.c', 'page.c',
                'page_parts.c', 'report_chart.c', 'report_json.c', 'report_text.c', 'ring_churn.c',
                'runner.c', 'summary.c'),
        dependencies: [jansson, cc.find_library('m')], install: true)

# These workers define functions in place of a library's.
lane = declare_dependency(dependencies: [dpdk, ibverbs, mlxsim_control], link_args: '-rdynamic',
        link_with: static_library('bench_lane', files('cases.c', 'lane.c'),
                dependencies: [dpdk, ibverbs, mlxsim_control]))
worker = {'install': true, 'install_dir': worker_dir, 'install_rpath': rpath['workers']}
executable('mlxring-bench-worker', files('forward_worker.c', 'frames.c', 'other_core.c'),
        dependencies: [lane, threads], kwargs: worker)
executable('mlxring-bench-footprint', files('footprint_worker.c'), dependencies: lane,
        kwargs: worker)
executable('mlxring-bench-setup', files('setup_worker.c'), dependencies: lane, kwargs: worker)
executable('mlxring-bench-census', files('mbuf_census_worker.c'),
        dependencies: [dpdk, mlxsim_control], kwargs: worker)
executable('mlxring-bench-churn', files('ring_churn_worker.c'),
        dependencies: [mlxring, mlxsim_control], kwargs: worker)
