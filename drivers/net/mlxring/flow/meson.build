sources += files(
        'actions.c',
        'dump.c',
        'encap.c',
        'items.c',
        'parse.c',
        'pattern.c',
        'rewrite.c',
        'verdict.c',
)
