# SPDX-License-Identifier: BSD-3-Clause

foreach name : ['completions', 'devargs', 'flow']
    executable(name, files(name + '.c'), dependencies: [inside_driver, test_support],
            link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
