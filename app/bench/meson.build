# SPDX-License-Identifier: BSD-3-Clause

if not cc.has_header('valgrind/callgrind.h')
    warning('Not building mlxring-bench: install valgrind, whose header it needs.')
    subdir_done()
endif

executable('mlxring-bench',
        files('cases.c', 'census.c', 'churn.c', 'json.c', 'launch.c', 'main.c', 'report.c',
                'runner.c', 'summary.c'),
        dependencies: [jansson, cc.find_library('m')])
executable('mlxring-bench-worker', files('cases.c', 'frames.c', 'lane.c', 'remote.c', 'worker.c'),
        dependencies: [dpdk, mlxsim_control, threads])
executable('mlxring-bench-census', files('census_worker.c'), dependencies: [dpdk, mlxsim_control])
executable('mlxring-bench-churn', files('churn_worker.c'), dependencies: mlxring)
