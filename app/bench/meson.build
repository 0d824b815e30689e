# SPDX-License-Identifier: BSD-3-Clause

if not cc.has_header('valgrind/callgrind.h')
    warning('Not building mlxring-bench: install valgrind, whose header it needs.')
    subdir_done()
endif

# How the driver was built, and where the installed files are.
facts = configure_file(output: 'facts.ini', input: 'facts.ini.in', configuration: route + {
    'version': meson.project_version(),
    'dpdk': dpdk.version(),
    'compiler': cc.get_id() + ' ' + cc.version(),
    'flags': ' '.join(['-O' + get_option('optimization')] + get_option('c_args')),
})

modules = []
foreach name : ['__init__', 'cases', 'chart', 'costs', 'footprint', 'launch', 'main', 'page',
        'rings', 'rules', 'text']
    modules += files('mlxring_bench' / name + '.py')
endforeach
custom_target(output: 'mlxring-bench', input: modules + [facts],
        command: [find_program('pack.py'), '@OUTPUT@', '@INPUT@'],
        install: true, install_dir: bin_dir, install_mode: 'rwxr-xr-x')

worker = {'install': true, 'install_dir': worker_dir, 'install_rpath': rpath['workers']}
common = [dpdk, jansson, mlxsim_control]
# These workers define functions in place of a library's.
lane = declare_dependency(dependencies: common + [ibverbs, threads], link_args: '-rdynamic',
        link_with: static_library('bench_lane', files('case.c', 'lane.c', 'other_core.c'),
                c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: common + [ibverbs]))
# In a library, the counted calls of measure.c would be compiled otherwise than an application's.
executable('mlxring-bench-worker', files('application.c', 'forward.c', 'forward_worker.c',
        'frames.c', 'measure.c', 'replay.c', 'tape.c'),
        dependencies: lane, kwargs: worker)
executable('mlxring-bench-lookup', files('lookup_worker.c', 'measure.c', 'places.c', 'primary.c'),
        dependencies: lane, kwargs: worker)
executable('mlxring-bench-footprint', files('footprint_worker.c'), dependencies: lane,
        kwargs: worker)
executable('mlxring-bench-setup', files('setup_worker.c'), dependencies: lane, kwargs: worker)
executable('mlxring-bench-rules', files('rule_worker.c'), dependencies: lane, kwargs: worker)
executable('mlxring-bench-census', files('mbuf_census_worker.c'), dependencies: common,
        kwargs: worker)
executable('mlxring-bench-churn', files('ring_churn_worker.c'), dependencies: common + [mlxring],
        kwargs: worker)
